-- +goose Up

CREATE TABLE jobs (
    id          TEXT COLLATE "C" PRIMARY KEY,
    request     TEXT NOT NULL,
    schedule    TEXT COLLATE "C" NOT NULL,
    state       TEXT COLLATE "C" NOT NULL,
    tasks       BIGINT NOT NULL,
    ended       BIGINT NOT NULL DEFAULT 0,
    troubled    BIGINT NOT NULL DEFAULT 0,
    files       BIGINT NOT NULL DEFAULT 0,
    bytes       BIGINT NOT NULL DEFAULT 0,
    created_at  BIGINT NOT NULL,
    finished_at BIGINT,
    keep_until  BIGINT
);
CREATE INDEX jobs_by_schedule ON jobs (schedule, id);
CREATE INDEX jobs_by_age ON jobs (keep_until);

CREATE TABLE job_tasks (
    job_id      TEXT COLLATE "C" NOT NULL,
    number      BIGINT NOT NULL,
    target      TEXT NOT NULL,
    table_key   TEXT COLLATE "C" NOT NULL,
    state       TEXT COLLATE "C" NOT NULL,
    holder      TEXT COLLATE "C" NOT NULL DEFAULT '',
    attempt     BIGINT NOT NULL DEFAULT 0,
    deaths      BIGINT NOT NULL DEFAULT 0,
    progress    TEXT NOT NULL DEFAULT '{}',
    result      TEXT NOT NULL DEFAULT '{}',
    files       BIGINT NOT NULL DEFAULT 0,
    bytes       BIGINT NOT NULL DEFAULT 0,
    first_batch BIGINT NOT NULL DEFAULT 0,
    batches     BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, number)
);
CREATE INDEX job_tasks_by_state ON job_tasks (state, job_id, number);
CREATE INDEX job_tasks_by_table ON job_tasks (table_key, state);

CREATE TABLE job_files (
    job_id TEXT COLLATE "C" NOT NULL,
    task   BIGINT NOT NULL,
    batch  BIGINT NOT NULL,
    files  TEXT NOT NULL,
    PRIMARY KEY (job_id, task, batch)
);
