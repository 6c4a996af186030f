-- +goose Up

CREATE TABLE delegation_tokens (
    id         TEXT COLLATE "C" PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE INDEX delegation_tokens_by_expiry ON delegation_tokens (expires_at);
