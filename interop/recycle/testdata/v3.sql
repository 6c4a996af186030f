-- Format 3 with deletion vectors, hashed data paths, a rollback and a branch that keeps snapshots by age.
CREATE TABLE $table (id BIGINT, part STRING) USING iceberg PARTITIONED BY (part) TBLPROPERTIES (
  'format-version' = '3', 'write.delete.mode' = 'merge-on-read', 'write.delete.distribution-mode' = 'hash',
  'write.object-storage.enabled' = 'true');
INSERT INTO $table VALUES (1, 'a'), (2, 'a'), (3, 'a'), (4, 'a'), (5, 'b'), (6, 'b'), (7, 'b');
ALTER TABLE $table CREATE BRANCH by_age WITH SNAPSHOT RETENTION 1 DAYS;
INSERT INTO $table.branch_by_age VALUES (8, 'c');
INSERT OVERWRITE $table.branch_by_age VALUES (9, 'c');

-- One Puffin file holds the vectors of both partitions. Only that of a is replaced, so the file must stay,
-- while the file of a's second vector goes.
DELETE FROM $table WHERE id IN (1, 5);
DELETE FROM $table WHERE id = 2;
DELETE FROM $table WHERE id = 3;

ALTER TABLE $table CREATE TAG before_mistake;
INSERT INTO $table VALUES (10, 'b');
CALL system.set_current_snapshot(table => '$table', ref => 'before_mistake');
ALTER TABLE $table DROP TAG before_mistake;
INSERT INTO $table VALUES (11, 'b');

-- cutoff
INSERT INTO $table VALUES (12, 'a');
