-- +goose Up

CREATE TABLE claims (
    id     TEXT COLLATE "C" PRIMARY KEY,
    holder TEXT COLLATE "C" NOT NULL,
    area   TEXT NOT NULL
);

CREATE TABLE placements (
    id     TEXT COLLATE "C" PRIMARY KEY,
    holder TEXT COLLATE "C" NOT NULL,
    area   TEXT NOT NULL
);

CREATE TABLE placements_epoch (
    one   BIGINT PRIMARY KEY,
    token TEXT NOT NULL
);

CREATE TABLE dropped_tables (
    id         TEXT COLLATE "C" PRIMARY KEY,
    catalog    TEXT COLLATE "C" NOT NULL,
    uuid       TEXT COLLATE "C" NOT NULL,
    state      TEXT COLLATE "C" NOT NULL,
    holder     TEXT COLLATE "C" NOT NULL,
    purge      BIGINT NOT NULL,
    dropped_at BIGINT NOT NULL,
    details    TEXT NOT NULL
);
CREATE INDEX dropped_tables_by_state ON dropped_tables (catalog, state, dropped_at);
CREATE INDEX dropped_tables_by_uuid ON dropped_tables (uuid);

CREATE TABLE expiries (
    catalog           TEXT COLLATE "C" NOT NULL,
    uuid              TEXT COLLATE "C" NOT NULL,
    metadata_location TEXT NOT NULL,
    PRIMARY KEY (catalog, uuid)
);
