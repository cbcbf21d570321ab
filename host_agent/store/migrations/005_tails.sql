-- What follows the first piece of a long body; see mail/tails.py. It is stored before its message is.
CREATE TABLE tails (number INTEGER PRIMARY KEY, message INTEGER UNIQUE REFERENCES messages ON DELETE CASCADE);

CREATE TABLE pieces (
    number INTEGER PRIMARY KEY,
    tail INTEGER NOT NULL REFERENCES tails ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE INDEX pieces_tail ON pieces (tail);
