-- +goose Up
-- No holder is a foreign key, since earlier releases drop leases and know nothing of these tables.

-- Where a job is deleting. A row counts for as long as its holder's lease.
CREATE TABLE claims (
    id     TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    area   TEXT NOT NULL -- JSON
) STRICT;

-- Where a write that is on its way will put something.
CREATE TABLE placements (
    id     TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    area   TEXT NOT NULL -- JSON
) STRICT;

-- At most one row, which a survey of the catalogs adds and the end of any placement removes.
CREATE TABLE placements_epoch (
    one   INTEGER PRIMARY KEY,
    token TEXT NOT NULL
) STRICT;

CREATE TABLE dropped_tables (
    id         TEXT PRIMARY KEY,
    catalog    TEXT NOT NULL,
    uuid       TEXT NOT NULL, -- the table's, or '' if it is unknown
    state      TEXT NOT NULL,
    holder     TEXT NOT NULL, -- whose request is still sending the drop, or ''
    purge      INTEGER NOT NULL,
    dropped_at INTEGER NOT NULL,
    details    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX dropped_tables_by_state ON dropped_tables (catalog, state, dropped_at);
CREATE INDEX dropped_tables_by_uuid ON dropped_tables (uuid);

-- The version from which an expiry is removing snapshots, until their files are gone.
CREATE TABLE expiries (
    catalog           TEXT NOT NULL,
    uuid              TEXT NOT NULL,
    metadata_location TEXT NOT NULL,
    PRIMARY KEY (catalog, uuid)
) STRICT;
