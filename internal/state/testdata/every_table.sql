-- A row in each table that is backed up, for SQLite.
INSERT INTO namespaces VALUES (7, 'lake', 'sales', NULL, 'sales', '{}'), (9, 'lake', 'sales' || char(31) || 'é😀', 7, 'é😀', '{"k":"''\\"}');
INSERT INTO objects VALUES (9, 'it''s' || char(10) || '$1', 'table', 'identity', 's3://bucket/1.metadata.json');
INSERT INTO leases VALUES ('ended', 9007199254740993, 1700000000000), ('live', 1, NULL);
INSERT INTO ledger VALUES ('a', 'lake', 'abandoned', '', 'evidence', 1, 2, '{}'), ('b', 'lake', 'sending', 'ended', '', 3, 4, '{}');
INSERT INTO idempotency_keys VALUES ('key', 'digest', '', 'attempt', 'a', '{}', 5);
INSERT INTO operations VALUES ('operation', 1);
UPDATE operations_horizon SET id = 'horizon';
INSERT INTO dropped_tables VALUES ('a', 'lake', 'uuid', 'kept', '', 1, 6, '{}'), ('b', 'lake', 'uuid', 'purging', '', 1, 7, '{}');
INSERT INTO expiries VALUES ('lake', 'uuid', 's3://bucket/0.metadata.json');
INSERT INTO jobs (id, request, schedule, state, tasks, created_at) VALUES ('job', '{}', '', 'paused', 1, 8);
INSERT INTO job_tasks (job_id, number, target, table_key, state) VALUES ('job', 1, '{}', 'key', 'waiting');
INSERT INTO job_files VALUES ('job', 1, 0, '[]');
INSERT INTO delegation_tokens VALUES ('hash', 9);
