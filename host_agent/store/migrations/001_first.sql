-- A released migration never changes; docs/internals/formats.md says how to add one.
-- A `record` is the whole row as JSON. The columns beside it repeat what queries need.

CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    type TEXT NOT NULL,
    task TEXT,
    subject TEXT NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX events_news ON events (number) WHERE type = 'news';

CREATE TABLE roster (position INTEGER PRIMARY KEY, entry BLOB NOT NULL);

-- Calls that have run, until a replay of them would be too old anyway.
CREATE TABLE calls (id TEXT PRIMARY KEY, deadline INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE agents (id TEXT PRIMARY KEY, record BLOB NOT NULL);

-- This host's rows of the tables that it shares with the others. Theirs are in feed_records.
CREATE TABLE shared_rows (key TEXT PRIMARY KEY, value BLOB NOT NULL);

-- The latest record for each key of another host's feed.
CREATE TABLE feed_records (
    feed TEXT NOT NULL,
    host TEXT NOT NULL,
    key TEXT NOT NULL,
    generation INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (feed, host, key)
);

-- What the other hosts have published of their past, for the office. See office/chronicle.py.
CREATE TABLE chronicle (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    generation INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    place INTEGER NOT NULL,
    time INTEGER NOT NULL,
    page BLOB NOT NULL
);
CREATE INDEX chronicle_host ON chronicle (host);

CREATE TABLE messages (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    sender TEXT NOT NULL,   -- host/agent
    receiver TEXT NOT NULL,
    status TEXT NOT NULL,
    stage TEXT,             -- what this host has yet to do for it; see mail/message.py
    seq INTEGER NOT NULL,
    deadline INTEGER NOT NULL,
    key TEXT,
    owes_word INTEGER NOT NULL,
    lost_reply TEXT,
    record BLOB NOT NULL
);
CREATE INDEX messages_lost_reply ON messages (lost_reply) WHERE lost_reply IS NOT NULL;
CREATE INDEX messages_from ON messages (sender);
CREATE INDEX messages_to ON messages (receiver);
CREATE INDEX messages_status ON messages (status);
CREATE INDEX messages_deadline ON messages (deadline);
CREATE INDEX messages_lane ON messages (stage, receiver, sender, seq) WHERE stage IS NOT NULL;
CREATE INDEX messages_due ON messages (stage, deadline) WHERE stage IS NOT NULL;
CREATE INDEX messages_owing ON messages (number) WHERE owes_word;
CREATE UNIQUE INDEX messages_key ON messages (sender, key) WHERE key IS NOT NULL;
-- For `Ledger.has_urgent`. A quote inside a JSON string is escaped, so only the field itself can match.
CREATE INDEX messages_urgent ON messages (receiver)
    WHERE stage = 'at_gate' AND instr(record, CAST('"now":true' AS BLOB));

CREATE TABLE bodies (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, body BLOB NOT NULL);

-- What follows the first piece of a long body; see mail/tails.py. It is stored before its message is.
CREATE TABLE tails (number INTEGER PRIMARY KEY, message INTEGER UNIQUE REFERENCES messages ON DELETE CASCADE);

CREATE TABLE pieces (
    number INTEGER PRIMARY KEY,
    tail INTEGER NOT NULL REFERENCES tails ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE INDEX pieces_tail ON pieces (tail);

-- From one sender to one receiver: the last place given out (outbound) or passed (inbound).
CREATE TABLE lanes (
    sender TEXT NOT NULL,
    receiver TEXT NOT NULL,
    seq INTEGER NOT NULL,
    deadline INTEGER NOT NULL,
    PRIMARY KEY (sender, receiver)
) WITHOUT ROWID;

-- Messages at the gate, in the order in which they are to be typed.
CREATE TABLE gate (
    place INTEGER PRIMARY KEY,
    receiver TEXT NOT NULL,
    message INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX gate_receiver ON gate (receiver, place);

-- The prompt that is on its way into an agent, kept for a daemon that restarts meanwhile.
CREATE TABLE submissions (agent TEXT PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL);
