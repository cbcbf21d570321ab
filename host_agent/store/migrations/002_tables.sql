-- This host's rows of the tables that it shares with the others. Theirs are in feed_records.
CREATE TABLE shared_rows (key TEXT PRIMARY KEY, value BLOB NOT NULL);
