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
-- Only for a revocation that the log still has, as the deletions of an earlier one's notes may be forgotten.
INSERT INTO follow_ups (name, payload) SELECT 'adopt_board', json_quote(subject) FROM events
    WHERE type = 'host' AND subject != 'here' AND CAST(data AS TEXT) = '"revoked"';
WITH board (prefix, name) AS (
    VALUES ('tie:', 'drop_removed_line'), ('artifact:', 'settle_artifact'),
        ('routine:', 'launch_routine'), ('device:', 'remove_device')
)
INSERT INTO follow_ups (name, payload) SELECT name, json_quote(substr(key, length(prefix) + 1))
    FROM board JOIN shared_rows ON key LIKE prefix || '%';
INSERT INTO follow_ups (name, payload)
    SELECT 'revive', json_quote(agent.value) FROM meta, json_each(CAST(meta.value AS TEXT)) AS agent
    WHERE meta.key = 'to_revive' AND json_valid(CAST(meta.value AS TEXT));
INSERT INTO follow_ups (name) VALUES ('follow_jobs'), ('heed_parents');
INSERT INTO follow_ups (name, payload)
    SELECT 'tell_parent', json_quote(json_extract(CAST(value AS TEXT), '$.parent.id'))
    FROM shared_rows WHERE key GLOB 'job:*' AND json_valid(CAST(value AS TEXT));
INSERT INTO follow_ups (name, payload)
    SELECT 'remove_child', json_quote(substr(key, 6))
    FROM shared_rows WHERE key GLOB 'work:*' AND instr(CAST(value AS TEXT), '"status":"abandoned"');
INSERT INTO follow_ups (name) VALUES ('tell_all_senders'), ('tell_allowed_senders');
INSERT INTO follow_ups (name, payload) SELECT 'mark_failed_turn', json_quote(id) FROM agents;
INSERT INTO follow_ups (name, payload) SELECT 'give_up_withdrawal', json_quote(id) FROM messages
    WHERE stage = 'at_gate' AND instr(record, CAST('"withdrawn":' AS BLOB));
INSERT INTO follow_ups (name) VALUES ('drop_lost_roles');
INSERT INTO follow_ups (name, payload)
    SELECT 'follow_review_delivery', json_quote(substr(key, 10)) FROM shared_rows WHERE key GLOB 'delivery:*';
WITH reviews (name) AS (VALUES ('adopt_reviews'), ('adopt_review_deliveries'))
INSERT INTO follow_ups (name, payload)
    SELECT reviews.name, payload FROM reviews, follow_ups WHERE follow_ups.name = 'adopt_board';
INSERT INTO follow_ups (name, payload) SELECT 'mark_dismissed_as_seen', json_quote(id) FROM messages
    WHERE stage = 'at_gate' AND receiver = 'here/person';
INSERT INTO follow_ups (name) VALUES ('settle_shares');
