-- +goose Up
-- Times are milliseconds since the epoch.

-- One row for each run of a lakegate process.
CREATE TABLE leases (
    holder   TEXT PRIMARY KEY,
    beat     INTEGER NOT NULL, -- rises while the holder lives
    ended_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE ledger (
    id         TEXT PRIMARY KEY,
    catalog    TEXT NOT NULL,
    state      TEXT NOT NULL,
    holder     TEXT NOT NULL, -- whose request is still at work on it, or ''
    evidence   TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    details    TEXT NOT NULL -- JSON; never changes
) STRICT;
CREATE INDEX ledger_by_state ON ledger (state, catalog);

CREATE TABLE idempotency_keys (
    id       TEXT PRIMARY KEY,
    digest   TEXT NOT NULL, -- of the caller and the request
    holder   TEXT NOT NULL, -- who is running the request, or ''
    attempt  TEXT NOT NULL, -- tells that run from others by the same holder
    entry_id TEXT NOT NULL, -- the ledger's entry for the last write sent, or ''
    answer   TEXT NOT NULL, -- JSON, or '' until it is final
    used_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (used_at);

-- The native catalogs' recent writes. A row with applied = 0 keeps that write from ever landing.
CREATE TABLE operations (
    id      TEXT PRIMARY KEY, -- a UUIDv7, so that byte order is time order
    applied INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Operations with lower ids have been forgotten.
CREATE TABLE operations_horizon (id TEXT NOT NULL) STRICT;
INSERT INTO operations_horizon VALUES ('');
