-- Format 1, for SQLite and PostgreSQL alike. Never edit a released migration: its checksum is in every database.
-- Times are milliseconds since 1970. `number` counts an account's events, and orders every list.

CREATE TABLE accounts (
    id         TEXT PRIMARY KEY,
    login      TEXT NOT NULL,
    last_event BIGINT NOT NULL
);

CREATE TABLE sessions (
    id            TEXT PRIMARY KEY,
    account_id    TEXT NOT NULL REFERENCES accounts (id),
    number        BIGINT NOT NULL,
    user_agent    TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    expires_at    BIGINT NOT NULL,
    ended_at      BIGINT,
    end_reason    TEXT,
    digest        TEXT UNIQUE,
    sealed_tokens TEXT,
    UNIQUE (account_id, number),
    CHECK ((ended_at IS NULL) = (end_reason IS NULL)),
    CHECK ((ended_at IS NULL) = (sealed_tokens IS NOT NULL))
);
CREATE INDEX live_sessions ON sessions (account_id, expires_at) WHERE ended_at IS NULL;

CREATE TABLE credentials (
    id            TEXT PRIMARY KEY,
    account_id    TEXT NOT NULL REFERENCES accounts (id),
    session_id    TEXT NOT NULL REFERENCES sessions (id),
    number        BIGINT NOT NULL,
    label         TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    expires_at    BIGINT NOT NULL,
    last_used_at  BIGINT,
    ended_at      BIGINT,
    end_reason    TEXT,
    digest        TEXT UNIQUE,
    sealed_tokens TEXT,
    UNIQUE (account_id, number),
    CHECK ((ended_at IS NULL) = (end_reason IS NULL)),
    CHECK ((ended_at IS NULL) = (sealed_tokens IS NOT NULL))
);
CREATE INDEX live_credentials ON credentials (account_id, expires_at) WHERE ended_at IS NULL;
CREATE INDEX credentials_by_session ON credentials (session_id);

CREATE TABLE events (
    account_id    TEXT NOT NULL REFERENCES accounts (id),
    number        BIGINT NOT NULL,
    happened_at   BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    reason        TEXT,
    session_id    TEXT NOT NULL REFERENCES sessions (id),
    credential_id TEXT REFERENCES credentials (id),
    PRIMARY KEY (account_id, number)
);
CREATE INDEX events_by_session ON events (session_id);
CREATE INDEX events_by_credential ON events (credential_id);
