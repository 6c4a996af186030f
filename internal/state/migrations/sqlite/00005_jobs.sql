-- +goose Up
-- River's own tables are made by its migrator, when the first job runs.

-- What a user, a policy or a drop asked of the recycler.
CREATE TABLE jobs (
    id          TEXT PRIMARY KEY, -- a UUIDv7, so that byte order is time order
    request     TEXT NOT NULL, -- JSON; never changes
    schedule    TEXT NOT NULL, -- shared by the jobs that repeat each other, or ''
    state       TEXT NOT NULL,
    tasks       INTEGER NOT NULL,
    ended       INTEGER NOT NULL DEFAULT 0, -- of its tasks
    troubled    INTEGER NOT NULL DEFAULT 0, -- of those
    files       INTEGER NOT NULL DEFAULT 0,
    bytes       INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    finished_at INTEGER,
    keep_until  INTEGER -- NULL while it has work left
) STRICT;
CREATE INDEX jobs_by_schedule ON jobs (schedule, id);
CREATE INDEX jobs_by_age ON jobs (keep_until);

-- A job's work on one table.
CREATE TABLE job_tasks (
    job_id      TEXT NOT NULL,
    number      INTEGER NOT NULL,
    target      TEXT NOT NULL, -- JSON; never changes
    table_key   TEXT NOT NULL, -- no two running tasks share one
    state       TEXT NOT NULL,
    holder      TEXT NOT NULL DEFAULT '', -- whose lease it last ran under
    attempt     INTEGER NOT NULL DEFAULT 0,
    deaths      INTEGER NOT NULL DEFAULT 0, -- attempts that never reported back
    progress    TEXT NOT NULL DEFAULT '{}', -- JSON
    result      TEXT NOT NULL DEFAULT '{}', -- JSON
    files       INTEGER NOT NULL DEFAULT 0,
    bytes       INTEGER NOT NULL DEFAULT 0,
    first_batch INTEGER NOT NULL DEFAULT 0, -- those before it are from a report that was begun again
    batches     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, number)
) STRICT;
CREATE INDEX job_tasks_by_state ON job_tasks (state, job_id, number);
CREATE INDEX job_tasks_by_table ON job_tasks (table_key, state);

-- The files that a task reported or deleted.
CREATE TABLE job_files (
    job_id TEXT NOT NULL,
    task   INTEGER NOT NULL,
    batch  INTEGER NOT NULL,
    files  TEXT NOT NULL, -- a JSON array
    PRIMARY KEY (job_id, task, batch)
) STRICT;
