-- For `Ledger.has_urgent`. A quote inside a JSON string is escaped, so only the field itself can match.
CREATE INDEX messages_urgent ON messages (receiver)
    WHERE stage = 'at_gate' AND instr(record, CAST('"now":true' AS BLOB));
