-- +goose Up

-- A binary whose newest migration is older than this refuses the database.
-- Only a migration that earlier releases cannot work beside raises it.
CREATE TABLE compatibility (oldest_reader INTEGER NOT NULL) STRICT;
INSERT INTO compatibility VALUES (1);

CREATE TABLE namespaces (
    id         INTEGER PRIMARY KEY,
    catalog    TEXT NOT NULL,
    path       TEXT NOT NULL, -- the levels, joined by 0x1F
    parent_id  INTEGER REFERENCES namespaces, -- NULL at the top
    name       TEXT NOT NULL, -- the last level
    properties TEXT NOT NULL, -- a JSON object
    UNIQUE (catalog, path)
) STRICT;
CREATE INDEX namespaces_by_parent ON namespaces (parent_id, catalog, name);

CREATE TABLE objects (
    namespace_id      INTEGER NOT NULL REFERENCES namespaces,
    name              TEXT NOT NULL,
    kind              TEXT NOT NULL CHECK (kind IN ('table', 'view')),
    identity          TEXT NOT NULL, -- random, and never reused
    metadata_location TEXT NOT NULL,
    PRIMARY KEY (namespace_id, name)
) STRICT, WITHOUT ROWID;
