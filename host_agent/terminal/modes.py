"""The modes that an agent sets in its terminal, and what undoes them in a viewer's."""

ALTERNATE_SCREEN = 1049
APPLICATION_CURSOR = 1
BRACKETED_PASTE = 2004
SYNCHRONIZED_OUTPUT = 2026

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"

LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"
# The kitty keyboard flags are kept per screen, so this is needed on both.
RESET_KEYBOARD = b"\x1b[<99u\x1b[=0;1u\x1b[>4;0m\x1b>"
_OFF = (1, 5, 9, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004, 2026, 2031, 2048)
RESET_MODES = b"".join(
    [
        RESET_KEYBOARD,
        *(b"\x1b[?%dl" % mode for mode in _OFF),
        b"\x1b7\x1b[?6l\x1b[r\x1b8",  # the scrolling region, which would send the cursor home
        b"\x1b[?7h\x1b[?25h\x1b[4l\x1b[0m\x1b[0 q\x1b(B\x1b]8;;\x1b\\",
    ]
)


def bracketed(text: bytes) -> bytes:
    return PASTE_START + text + PASTE_END
