-- Format 2 with position deletes, partition values that paths escape, refs, rewrites and statistics.
-- A ref lapses at once unless it has a retention of its own.
CREATE TABLE $table (id BIGINT, part STRING) USING iceberg PARTITIONED BY (part) TBLPROPERTIES (
  'format-version' = '2', 'write.delete.mode' = 'merge-on-read', 'write.wap.enabled' = 'true',
  'write.metadata.previous-versions-max' = '5', 'history.expire.max-ref-age-ms' = '1');
INSERT INTO $table VALUES (1, 'a/b'), (2, 'a/b'), (3, 'x y+z'), (4, '100%2F'), (5, 'é=?#'), (6, NULL), (7, '..');
ALTER TABLE $table CREATE TAG kept RETAIN 7 DAYS;
INSERT INTO $table VALUES (8, 'a/b'), (9, 'x y+z'), (10, 'x y+z');
ALTER TABLE $table CREATE TAG lapsed;
DELETE FROM $table WHERE id IN (1, 9);
CALL system.compute_table_stats(table => '$table', columns => array('id'));
CALL system.compute_partition_stats('$table');

ALTER TABLE $table CREATE BRANCH by_count RETAIN 7 DAYS WITH SNAPSHOT RETENTION 2 SNAPSHOTS;
INSERT OVERWRITE $table.branch_by_count VALUES (11, 'a/b');
INSERT OVERWRITE $table.branch_by_count VALUES (12, 'a/b');
INSERT INTO $table.branch_by_count VALUES (13, '100%2F');
ALTER TABLE $table CREATE BRANCH lapsed_branch;
INSERT INTO $table.branch_lapsed_branch VALUES (14, 'é=?#');

-- Staged, and never published.
SET spark.wap.id = old;
INSERT INTO $table VALUES (15, 'a/b');
RESET spark.wap.id;

CALL system.rewrite_data_files(table => '$table', options => map('min-input-files', '2', 'remove-dangling-deletes', 'true'));
CALL system.rewrite_manifests('$table');

-- cutoff
DELETE FROM $table WHERE id = 2;
CALL system.compute_table_stats(table => '$table', columns => array('id'));
CALL system.compute_partition_stats('$table');
SET spark.wap.id = young;
INSERT INTO $table VALUES (16, 'a/b');
RESET spark.wap.id;
