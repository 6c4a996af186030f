-- +goose Up
-- The tables of ../sqlite, which explains their columns. Text that is compared or sorted is
-- COLLATE "C": byte order, whatever the database's locale.

CREATE TABLE compatibility (oldest_reader BIGINT NOT NULL);
INSERT INTO compatibility VALUES (1);

-- A path can outgrow a B-tree's row. So a hash finds it, and it is unique through its parent and name.
CREATE TABLE namespaces (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    catalog    TEXT COLLATE "C" NOT NULL,
    path       TEXT COLLATE "C" NOT NULL,
    parent_id  BIGINT REFERENCES namespaces,
    name       TEXT COLLATE "C" NOT NULL,
    properties TEXT NOT NULL
);
CREATE INDEX namespaces_by_path ON namespaces USING hash (path);
CREATE UNIQUE INDEX namespaces_by_parent ON namespaces (parent_id, catalog, name) WHERE parent_id IS NOT NULL;
CREATE UNIQUE INDEX namespaces_at_the_top ON namespaces (catalog, name) WHERE parent_id IS NULL;

CREATE TABLE objects (
    namespace_id      BIGINT NOT NULL REFERENCES namespaces,
    name              TEXT COLLATE "C" NOT NULL,
    kind              TEXT NOT NULL CHECK (kind IN ('table', 'view')),
    identity          TEXT NOT NULL,
    metadata_location TEXT NOT NULL,
    PRIMARY KEY (namespace_id, name)
);
