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
