-- Work that a committed change still calls for; see store/follow_ups.py. The payload is compact JSON.
CREATE TABLE follow_ups (
    name TEXT NOT NULL,
    payload TEXT NOT NULL DEFAULT 'null',
    added_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (name, payload) ON CONFLICT IGNORE
) WITHOUT ROWID;

-- An earlier release may have stored a cause and lost what had to follow, so each of these runs once.
INSERT INTO follow_ups (name) VALUES ('publish_restore');
INSERT INTO follow_ups (name) VALUES ('forget_revoked_feeds');
