"""OpenCode's history: one SQLite database for all its conversations."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from host_agent.transcripts.entry import Entry, tool_call

# The cross join keeps messages as the outer loop, so both indexes give the order and nothing is sorted.
_PARTS = """
    SELECT json_extract(message.data, '$.role'), part.time_created,
           json_extract(part.data, '$.text'), json_extract(part.data, '$.tool'),
           json_extract(part.data, '$.state.input')
    FROM message CROSS JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?
      AND json_extract(part.data, '$.type') IN ('text', 'tool')
      AND json_extract(part.data, '$.synthetic') IS NOT 1
    ORDER BY message.time_created DESC, message.id DESC, part.id DESC
"""


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        for role, milliseconds, text, tool, arguments in database.execute(_PARTS, (session,)):
            if tool:
                yield tool_call(tool, arguments or "", milliseconds / 1000)
            else:
                yield Entry("user" if role == "user" else "assistant", text or "", milliseconds / 1000)
