-- Format 2, for SQLite and PostgreSQL alike: OAuth's clients, grants and tokens, and the default for pruning.

-- Apps that registered themselves. One that is known by a metadata document has no row.
CREATE TABLE clients (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    -- A JSON list.
    redirect_uris TEXT NOT NULL,
    secret_digest TEXT,
    created_at    BIGINT NOT NULL,
    approved_at   BIGINT
);

CREATE TABLE grants (
    id              TEXT PRIMARY KEY,
    account_id      TEXT NOT NULL REFERENCES accounts (id),
    session_id      TEXT NOT NULL REFERENCES sessions (id),
    number          BIGINT NOT NULL,
    client_id       TEXT NOT NULL,
    client_name     TEXT NOT NULL,
    redirect_uri    TEXT NOT NULL,
    resource        TEXT NOT NULL,
    tier            TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    expires_at      BIGINT NOT NULL,
    last_used_at    BIGINT,
    ended_at        BIGINT,
    end_reason      TEXT,
    -- The newest generation of tokens that the app has shown it received.
    used_generation BIGINT NOT NULL DEFAULT 0,
    -- When a call was last refused for its tier, until a refresh has answered that.
    challenged_at   BIGINT,
    UNIQUE (account_id, number),
    CHECK ((ended_at IS NULL) = (end_reason IS NULL))
);
CREATE INDEX live_grants ON grants (account_id, expires_at) WHERE ended_at IS NULL;
CREATE INDEX grants_by_session ON grants (session_id);
CREATE INDEX grants_by_client ON grants (client_id);

-- Codes, access tokens and refresh tokens. The code is generation 0, and each exchange makes the next.
CREATE TABLE grant_tokens (
    digest           TEXT PRIMARY KEY,
    grant_id         TEXT NOT NULL REFERENCES grants (id),
    generation       BIGINT NOT NULL,
    expires_at       BIGINT NOT NULL,
    code_challenge   TEXT,
    spent_at         BIGINT,
    sealed_tokens    TEXT,
    -- The refresh token that replaced this one, kept until it is spent in turn.
    sealed_successor TEXT
);
CREATE INDEX grant_tokens_by_grant ON grant_tokens (grant_id, generation);
CREATE INDEX grant_tokens_by_expiry ON grant_tokens (expires_at);

ALTER TABLE events ADD COLUMN grant_id TEXT REFERENCES grants (id);
CREATE INDEX events_by_grant ON events (grant_id);

-- Format 1 kept history for good. A database that already has some goes on so, until its operator sets a time.
CREATE TABLE flags (name TEXT PRIMARY KEY);
INSERT INTO flags (name) SELECT 'keeps_history' WHERE EXISTS (SELECT 1 FROM accounts);
