"""OpenCode's history: one SQLite database for all its conversations."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from host_agent.transcripts.entry import Entry, tool_call

# The cross join keeps messages as the outer loop, so both indexes give the order and nothing is sorted.
_PARTS = """
    SELECT json_extract(message.data, '$.role'), CAST(part.time_created AS integer) / 1000.0,
           CAST(json_extract(part.data, '$.text') AS text), CAST(json_extract(part.data, '$.tool') AS text),
           CAST(json_extract(part.data, '$.state.input') AS text)
    FROM message CROSS JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?
      AND CASE WHEN json_valid(message.data) AND json_valid(part.data) THEN
          json_extract(part.data, '$.type') IN ('text', 'tool')
          AND json_extract(part.data, '$.synthetic') IS NOT 1
      END
    ORDER BY message.time_created DESC, message.id DESC, part.id DESC
"""


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        for role, time, text, tool, arguments in database.execute(_PARTS, (session,)):
            if tool:
                yield tool_call(tool, arguments or "", time)
            else:
                yield Entry("user" if role == "user" else "assistant", text or "", time)
