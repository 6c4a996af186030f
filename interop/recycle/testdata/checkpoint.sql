-- Four snapshots, of which the second says that it is a Flink job's commit.
CREATE TABLE $table USING iceberg AS SELECT 1 AS id;
SET `spark.sql.iceberg.snapshot-property.flink.job-id` = job;
SET `spark.sql.iceberg.snapshot-property.flink.max-committed-checkpoint-id` = 7;
INSERT OVERWRITE $table VALUES (2);
RESET `spark.sql.iceberg.snapshot-property.flink.job-id`;
RESET `spark.sql.iceberg.snapshot-property.flink.max-committed-checkpoint-id`;
INSERT OVERWRITE $table VALUES (3);
INSERT OVERWRITE $table VALUES (4);
