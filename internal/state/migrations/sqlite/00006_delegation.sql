-- +goose Up

-- The delegation tokens that have not been cancelled. Nothing here helps to make or use one.
CREATE TABLE delegation_tokens (
    id         TEXT PRIMARY KEY, -- a hash of the token's identifier
    expires_at INTEGER NOT NULL  -- unless it is renewed; in milliseconds since 1970
) STRICT, WITHOUT ROWID;

CREATE INDEX delegation_tokens_by_expiry ON delegation_tokens (expires_at);
