-- +goose Up

-- What operators have lately asked every replica to forget, under the source's names.
CREATE TABLE refreshes (
    id         INTEGER PRIMARY KEY,
    catalog    TEXT NOT NULL,
    namespace  TEXT NOT NULL, -- the levels, joined by 0x1F, or '' for the whole catalog
    name       TEXT NOT NULL, -- '' for the whole namespace
    created_at INTEGER NOT NULL
) STRICT;

-- Unlike a sequence, this gives out ids with no gap, in the order of their commits.
CREATE TABLE refreshes_head (id INTEGER NOT NULL) STRICT;
INSERT INTO refreshes_head VALUES (0);

-- The last refresh that each lease's holder has applied. It is no foreign key,
-- since earlier releases drop leases and know nothing of this table.
CREATE TABLE refreshes_applied (
    holder TEXT PRIMARY KEY,
    id     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
