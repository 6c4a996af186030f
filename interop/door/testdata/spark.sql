-- See script_test.go for the format. The catalog "ice" is Iceberg's HiveCatalog.
SHOW DATABASES LIKE 'spark*'
CREATE DATABASE spark_a COMMENT 'first' WITH DBPROPERTIES (k = '1')
CREATE DATABASE spark_b
CREATE DATABASE spark_a
! SCHEMA_ALREADY_EXISTS
ALTER DATABASE spark_a SET DBPROPERTIES (k = '2')
DESCRIBE DATABASE EXTENDED spark_a
SHOW DATABASES LIKE 'spark*'
> spark_a
> spark_b
USE spark_a

-- A partitioned Hive table.
SELECT * FROM sales
! TABLE_OR_VIEW_NOT_FOUND
CREATE TABLE sales (id BIGINT, item STRING) PARTITIONED BY (day INT, shop STRING) STORED AS PARQUET
SHOW PARTITIONS sales
INSERT INTO sales PARTITION (day = 1, shop = 'a') VALUES (1, 'tea'), (2, 'jam')
SET hive.exec.dynamic.partition.mode = nonstrict
INSERT INTO sales PARTITION (day, shop) VALUES (3, 'tea', 1, 'e/f'), (4, 'oil', 2, 'a'), (5, 'oil', 3, NULL)
INSERT INTO sales PARTITION (day = 1, shop = 'a') VALUES (6, 'rye')
INSERT OVERWRITE sales PARTITION (day = 2, shop = 'a') VALUES (7, 'oat')
SHOW PARTITIONS sales
> day=1/shop=a
> day=1/shop=e%2Ff
> day=2/shop=a
> day=3/shop=__HIVE_DEFAULT_PARTITION__
SHOW PARTITIONS sales PARTITION (day = 1)
SELECT day, count(*), sum(id) FROM sales GROUP BY day ORDER BY day
> 1 4 12
> 2 1 7
> 3 1 5
SELECT id FROM sales WHERE shop = 'e/f'
> 3
SELECT sum(id) FROM sales WHERE day >= 2
> 12

-- Statistics.
DESCRIBE EXTENDED sales
ANALYZE TABLE sales COMPUTE STATISTICS
ANALYZE TABLE sales PARTITION (day = 1, shop) COMPUTE STATISTICS
ANALYZE TABLE sales COMPUTE STATISTICS FOR COLUMNS id, item
DESCRIBE EXTENDED sales
DESCRIBE EXTENDED sales PARTITION (day = 1, shop = 'a')
DESCRIBE EXTENDED sales id
> col_name id
> data_type bigint
> comment NULL
> min 1
> max 7
> num_nulls 0
> distinct_count 6
> avg_col_len 8
> max_col_len 8
> histogram NULL

-- Changes to partitions and to the table.
ALTER TABLE sales ADD PARTITION (day = 4, shop = 'a') PARTITION (day = 5, shop = 'a')
ALTER TABLE sales ADD PARTITION (day = 4, shop = 'a')
! PARTITIONS_ALREADY_EXIST
ALTER TABLE sales PARTITION (day = 2, shop = 'a') RENAME TO PARTITION (day = 2, shop = 'b')
ALTER TABLE sales DROP PARTITION (day = 5, shop = 'a')
ALTER TABLE sales DROP PARTITION (day = 3)
MSCK REPAIR TABLE sales
SHOW PARTITIONS sales
> day=1/shop=a
> day=1/shop=e%2Ff
> day=2/shop=b
> day=4/shop=a
ALTER TABLE sales ADD COLUMNS (price INT)
ALTER TABLE sales SET TBLPROPERTIES (k = '1')
SHOW TBLPROPERTIES sales ('k')
> k 1
SHOW CREATE TABLE sales AS SERDE
ALTER TABLE sales RENAME TO orders
SELECT * FROM sales
! TABLE_OR_VIEW_NOT_FOUND
SELECT id, price, shop FROM orders ORDER BY id
> 1 NULL a
> 2 NULL a
> 3 NULL e/f
> 6 NULL a
> 7 NULL b

-- The old name again, as a table of Spark's own; and views.
CREATE TABLE sales USING parquet PARTITIONED BY (item) AS SELECT id, item FROM orders WHERE id < 3
SHOW PARTITIONS sales
> item=jam
> item=tea
CREATE VIEW spark_b.v AS SELECT max(id) AS id FROM spark_a.orders
SELECT * FROM spark_b.v
> 7
CREATE OR REPLACE VIEW spark_b.v AS SELECT max(id) AS id FROM spark_a.sales
SELECT * FROM spark_b.v
> 2
SHOW VIEWS IN spark_b
SHOW TABLES
> spark_a orders false
> spark_a sales false

-- Functions.
SHOW USER FUNCTIONS
CREATE FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper'
SELECT shout('Tea')
> TEA
CREATE OR REPLACE FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFLower'
DESCRIBE FUNCTION shout
SHOW USER FUNCTIONS
> spark_catalog.spark_a.shout
DROP FUNCTION shout
SHOW USER FUNCTIONS

-- Iceberg.
CREATE TABLE ice.spark_a.log (id BIGINT) USING iceberg
INSERT INTO ice.spark_a.log VALUES (1), (2)
ALTER TABLE ice.spark_a.log ADD COLUMN note STRING
ALTER TABLE ice.spark_a.log RENAME TO spark_b.log
INSERT INTO ice.spark_b.log VALUES (3, 'moved')
SELECT sum(id), max(note) FROM ice.spark_b.log
> 6 moved
SHOW TABLES IN ice.spark_b
DROP TABLE ice.spark_b.log PURGE

DROP TABLE sales
DROP DATABASE spark_a
! SCHEMA_NOT_EMPTY
USE default
DROP DATABASE spark_a CASCADE
DROP DATABASE spark_b CASCADE
SHOW DATABASES LIKE 'spark*'
