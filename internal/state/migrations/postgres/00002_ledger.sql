-- +goose Up

CREATE TABLE leases (
    holder   TEXT COLLATE "C" PRIMARY KEY,
    beat     BIGINT NOT NULL,
    ended_at BIGINT
);

CREATE TABLE ledger (
    id         TEXT COLLATE "C" PRIMARY KEY,
    catalog    TEXT COLLATE "C" NOT NULL,
    state      TEXT COLLATE "C" NOT NULL,
    holder     TEXT COLLATE "C" NOT NULL,
    evidence   TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    details    TEXT NOT NULL
);
CREATE INDEX ledger_by_state ON ledger (state, catalog);

CREATE TABLE idempotency_keys (
    id       TEXT COLLATE "C" PRIMARY KEY,
    digest   TEXT NOT NULL,
    holder   TEXT COLLATE "C" NOT NULL,
    attempt  TEXT NOT NULL,
    entry_id TEXT COLLATE "C" NOT NULL,
    answer   TEXT NOT NULL,
    used_at  BIGINT NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (used_at);

CREATE TABLE operations (
    id      TEXT COLLATE "C" PRIMARY KEY,
    applied BIGINT NOT NULL
);

CREATE TABLE operations_horizon (id TEXT COLLATE "C" NOT NULL);
INSERT INTO operations_horizon VALUES ('');
