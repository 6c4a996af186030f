-- Format 1 with copy-on-write, merged manifests and a short metadata log. Its retention is in its properties.
CREATE TABLE $table (id BIGINT, part STRING) USING iceberg PARTITIONED BY (bucket(2, id)) TBLPROPERTIES (
  'format-version' = '1', 'commit.manifest.min-count-to-merge' = '2', 'write.metadata.previous-versions-max' = '3',
  'history.expire.max-snapshot-age-ms' = '1', 'history.expire.min-snapshots-to-keep' = '2');
INSERT INTO $table VALUES (1, 'a'), (2, 'b'), (3, 'c');
INSERT INTO $table VALUES (4, 'a'), (5, 'b');
-- The tag keeps the middle of a history whose deleting snapshots expire.
ALTER TABLE $table CREATE TAG middle;
DELETE FROM $table WHERE id = 1;
INSERT INTO $table VALUES (6, 'c');

-- cutoff
INSERT OVERWRITE $table VALUES (7, 'a');
INSERT INTO $table VALUES (8, 'b');
