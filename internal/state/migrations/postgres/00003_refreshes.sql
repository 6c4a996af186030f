-- +goose Up

CREATE TABLE refreshes (
    id         BIGINT PRIMARY KEY,
    catalog    TEXT NOT NULL,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE refreshes_head (id BIGINT NOT NULL);
INSERT INTO refreshes_head VALUES (0);

CREATE TABLE refreshes_applied (
    holder TEXT COLLATE "C" PRIMARY KEY,
    id     BIGINT NOT NULL
);
