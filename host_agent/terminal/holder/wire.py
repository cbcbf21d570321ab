"""The frames between a daemon and a holder: an operation, a number and a blob.

An upgraded daemon meets older holders. So a code never changes its meaning, both ends skip codes
that they don't know, and a daemon checks `VERSION` in HELLO before it relies on a new request.
"""

import struct

VERSION = 1

# From the holder. It opens with HELLO, SAVED_STATE, SNAPSHOT, OUTPUT and PROGRESS, then READY.
HELLO = 1  # version; GREETING, then the id of the submission under way
OUTPUT = 2  # offset of the first byte; bytes. A jump in the offset is a gap
READY = 3  # milliseconds since the agent last printed or was given a paste, an Enter or a PRESS
REPLY = 4  # to the oldest open request
PROGRESS = 5  # UNREAD, READ or DISCARDED, for the latest paste or Enter
EXIT = 6  # the agent's exit code, or minus its signal

# Kept by the holder for the next daemon, and never looked into.
SNAPSHOT = 10  # the output offset that it stands for; the screen
SAVED_STATE = 11

# From the daemon.
KEYS = 20  # 1, or 0 for mouse and focus reports; a person's input. It waits for the lock
ANSWER = 21  # the emulator's answers to the agent's queries. They pass the lock
RESIZE = 22  # SIZE
RELEASE = 23  # lifts the lock
SETTLE = 24  # a verdict for the journal. Ends the submission

# Requests. PASTE, ENTER, PRESS and OFFER_ENTER carry the output offset that the daemon has seen,
# and are refused (a REPLY of 0) if there is more.
PROBE = 30  # replied to with the foreground process group; a byte for canonical mode, and one for echo
PASTE = 32  # the submission's id, a newline, bytes. Takes the lock
ENTER = 33  # takes the lock
PRESS = 34  # keys that are right only for the screen that was seen
ATTENTION = 35  # replied to with one of UNSURE to WAITING_ONLY, after all output so far
TAKE_BACK = 36  # removes the submission's input if it is wholly unread. Replied to with what went
OFFER_ENTER = 37  # an ENTER that stays only if it is read at once. Replied to with 1 if it was

UNREAD, READ, DISCARDED = range(3)
NOTHING, THE_ENTER, EVERYTHING = range(3)
# DEAF sleeps on something other than its terminal. WAITING_ONLY has no timer, thread or child at work.
UNSURE, DEAF, RUNNING, WAITING, WAITING_ONLY = range(5)

GREETING = struct.Struct("!IIHH")  # the agent's pid, the holder's, columns, rows
SIZE = struct.Struct("!HH")
_HEADER = struct.Struct("!BqI")

Frame = tuple[int, int, bytes]


def pack(operation: int, number: int = 0, blob: bytes = b"") -> bytes:
    return _HEADER.pack(operation, number, len(blob)) + blob


def unpack(buffer: bytearray) -> list[Frame]:
    """Remove the whole frames from the front of `buffer`."""
    frames = []
    while len(buffer) >= _HEADER.size:
        operation, number, length = _HEADER.unpack_from(buffer)
        end = _HEADER.size + length
        if len(buffer) < end:
            break
        frames.append((operation, number, bytes(buffer[_HEADER.size : end])))
        del buffer[:end]
    return frames
