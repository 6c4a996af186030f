-- See script_test.go for the format. $CATALOG is the Hive connector's.
SHOW SCHEMAS FROM $CATALOG LIKE 'trino%'
CREATE SCHEMA $CATALOG.trino_a
CREATE SCHEMA $CATALOG.trino_b
CREATE SCHEMA $CATALOG.trino_a
! already exists
SHOW SCHEMAS FROM $CATALOG LIKE 'trino%'
> trino_a
> trino_b
SHOW CREATE SCHEMA $CATALOG.trino_a

-- A partitioned table.
SELECT * FROM $CATALOG.trino_a.sales
! does not exist
CREATE TABLE $CATALOG.trino_a.sales (id BIGINT, item VARCHAR, day INTEGER, shop VARCHAR) WITH (partitioned_by = ARRAY['day', 'shop'])
SELECT * FROM $CATALOG.trino_a."sales$partitions"
INSERT INTO $CATALOG.trino_a.sales VALUES (1, 'tea', 1, 'a'), (2, 'jam', 1, 'a'), (3, 'tea', 1, 'e/f'), (4, 'oil', 2, 'a'), (5, 'oil', 3, NULL)
INSERT INTO $CATALOG.trino_a.sales VALUES (6, 'rye', 1, 'a')
SELECT * FROM $CATALOG.trino_a."sales$partitions" ORDER BY 1, 2
> 1 a
> 1 e/f
> 2 a
> 3 NULL
SELECT day, count(*), sum(id) FROM $CATALOG.trino_a.sales GROUP BY day ORDER BY day
> 1 4 12
> 2 1 4
> 3 1 5
SELECT id FROM $CATALOG.trino_a.sales WHERE shop = 'e/f'
> 3

-- Statistics, which Trino keeps as the metastore's own.
SHOW STATS FOR $CATALOG.trino_a.sales
CALL $CATALOG.system.drop_stats('trino_a', 'sales')
SHOW STATS FOR $CATALOG.trino_a.sales
ANALYZE $CATALOG.trino_a.sales WITH (partitions = ARRAY[ARRAY['1', 'a']], columns = ARRAY['id'])
SHOW STATS FOR (SELECT id FROM $CATALOG.trino_a.sales WHERE day = 1 AND shop = 'a')
> id NULL 3.0 0.0 NULL 1 6
> NULL NULL NULL NULL 3.0 NULL NULL
ANALYZE $CATALOG.trino_a.sales
SHOW STATS FOR $CATALOG.trino_a.sales
CREATE TABLE $CATALOG.trino_a.items AS SELECT id, item FROM $CATALOG.trino_a.sales WHERE id < 3
SHOW STATS FOR $CATALOG.trino_a.items
INSERT INTO $CATALOG.trino_a.items VALUES (9, 'fig')
ANALYZE $CATALOG.trino_a.items
SHOW STATS FOR (SELECT id FROM $CATALOG.trino_a.items)
> id NULL 3.0 0.0 NULL 1 9
> NULL NULL NULL NULL 3.0 NULL NULL

-- Changes to partitions and to tables.
CALL $CATALOG.system.create_empty_partition('trino_a', 'sales', ARRAY['day', 'shop'], ARRAY['4', 'a'])
DELETE FROM $CATALOG.trino_a.sales WHERE day = 3
SELECT * FROM $CATALOG.trino_a."sales$partitions" ORDER BY 1, 2
> 1 a
> 1 e/f
> 2 a
> 4 a
ALTER TABLE $CATALOG.trino_a.sales ADD COLUMN price INTEGER
COMMENT ON TABLE $CATALOG.trino_a.sales IS 'what was sold'
SHOW CREATE TABLE $CATALOG.trino_a.sales
ALTER TABLE $CATALOG.trino_a.items RENAME TO $CATALOG.trino_b.goods
SELECT * FROM $CATALOG.trino_a.items
! does not exist
SELECT sum(id) FROM $CATALOG.trino_b.goods
> 12
CREATE TABLE $CATALOG.trino_a.items AS SELECT 'another' AS kind
SELECT * FROM $CATALOG.trino_a.items
> another

-- Views and functions.
CREATE VIEW $CATALOG.trino_b.v AS SELECT max(id) AS id FROM $CATALOG.trino_a.sales
SELECT * FROM $CATALOG.trino_b.v
> 6
CREATE OR REPLACE VIEW $CATALOG.trino_b.v AS SELECT max(id) AS id FROM $CATALOG.trino_b.goods
SELECT * FROM $CATALOG.trino_b.v
> 9
SELECT table_schema, table_name, table_type FROM $CATALOG.information_schema.tables WHERE table_schema LIKE 'trino%' ORDER BY 1, 2
> trino_a items BASE TABLE
> trino_a sales BASE TABLE
> trino_b goods BASE TABLE
> trino_b v VIEW
CREATE FUNCTION $CATALOG.trino_a.scale(x BIGINT) RETURNS BIGINT RETURN x * 2
SELECT $CATALOG.trino_a.scale(4)
> 8
CREATE OR REPLACE FUNCTION $CATALOG.trino_a.scale(x BIGINT) RETURNS BIGINT RETURN x * 3
SELECT $CATALOG.trino_a.scale(4)
> 12
DROP FUNCTION $CATALOG.trino_a.scale(BIGINT)
SHOW FUNCTIONS FROM $CATALOG.trino_a

DROP TABLE $CATALOG.trino_a.items
DROP SCHEMA $CATALOG.trino_a
! non-empty
DROP SCHEMA $CATALOG.trino_a CASCADE
DROP SCHEMA $CATALOG.trino_b CASCADE
SHOW SCHEMAS FROM $CATALOG LIKE 'trino%'
