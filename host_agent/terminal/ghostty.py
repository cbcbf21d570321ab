"""The few calls that a screen needs of libghostty-vt, the library in pyghostty's wheel.

pyghostty's own binding parses 80 KB of C when it is imported, which would stall the daemon for a fifth of a
second. The version is pinned, and a test holds these declarations against the wheel's.
"""

import ctypes
import sys
import weakref
from ctypes import POINTER, Structure, byref, c_bool, c_int, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple


class EmulatorOption(IntEnum):
    WRITE_PTY = 1
    COLOR_FOREGROUND = 11
    COLOR_BACKGROUND = 12
    SCROLLBACK_MAX_BYTES = 27
    SCROLLBACK_MAX_LINES = 28
    UNKNOWN_SEQUENCE = 35
    UNKNOWN_MAX_BYTES = 36


class Data(IntEnum):
    COLS = 1
    ROWS = 2
    CURSOR_X = 3
    CURSOR_Y = 4
    CURSOR_VISIBLE = 7
    TITLE = 12
    SCROLLBACK_ROWS = 15
    MODE = 37


class Area(IntEnum):
    ACTIVE = 0
    HISTORY = 3


class Osc(NamedTuple):
    """An operating system command that the library doesn't know."""

    content: bytes
    terminator: bytes


def _struct(**fields: Any) -> Any:
    return type("Struct", (Structure,), {"_fields_": list(fields.items())})


def _flags(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, c_bool)


def _sized(struct: Any, **fields: object) -> Any:
    return struct(size=ctypes.sizeof(struct), **fields)


String = _struct(ptr=c_void_p, len=c_size_t)
ColorRgb = _struct(r=ctypes.c_uint8, g=ctypes.c_uint8, b=ctypes.c_uint8)
GridRef = _struct(size=c_size_t, node=c_void_p, x=c_uint16, y=c_uint16)
Selection = _struct(size=c_size_t, start=GridRef, end=GridRef, rectangle=c_bool)
TerminalModeConfig = _struct(mode=c_uint16, value=c_bool)
TerminalUnknownOscSequence = _struct(truncated=c_bool, content=String, terminator=c_int)
# The `value` of these two is a union, of which one member is declared.
Point = _struct(tag=c_int, value=_struct(x=c_uint16, y=c_uint32, padding=c_uint64))
TerminalUnknownSequence = _struct(tag=c_int, value=TerminalUnknownOscSequence)
FormatterScreenExtra = _struct(
    size=c_size_t, **_flags("cursor", "style", "hyperlink", "protection", "kitty_keyboard", "charsets")
)
FormatterTerminalExtra = _struct(
    size=c_size_t,
    **_flags("palette", "modes", "scrolling_region", "tabstops", "pwd", "keyboard"),
    screen=FormatterScreenExtra,
)
FormatterTerminalOptions = _struct(
    size=c_size_t,
    emit=c_int,
    **_flags("unwrap", "trim"),
    extra=FormatterTerminalExtra,
    selection=POINTER(Selection),
)
TerminalSelectionFormatOptions = _struct(
    size=c_size_t, emit=c_int, **_flags("unwrap", "trim"), selection=POINTER(Selection)
)
_OnReply = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p, c_size_t)
_OnSequence = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, POINTER(TerminalUnknownSequence))

NO_VALUE = -4
FORMAT_PLAIN, FORMAT_VT = 0, 1
UNKNOWN_SEQUENCE_OSC = 1
OSC_TERMINATOR_BEL = 1
COMPRESSION_MODE_FULL = 1
_LONGEST_OSC = 4096
_CELL_PIXELS = 8, 16


def _load() -> ctypes.CDLL:
    package = find_spec("pyghostty")
    if not package or not package.origin:
        raise ModuleNotFoundError("pyghostty is not installed", name="pyghostty")
    name = "libghostty-vt.dylib" if sys.platform == "darwin" else "libghostty-vt.so"
    return ctypes.CDLL(str(Path(package.origin).parent / "_lib" / name))


_lib = _load()


def _check(result: int) -> None:
    if result:
        raise RuntimeError(f"libghostty-vt failed with code {result}")


class Emulator:
    def __init__(self, cols: int, rows: int) -> None:
        self._handle = c_void_p()
        _check(_lib.ghostty_terminal_new(None, byref(self._handle), c_uint16(cols), c_uint16(rows)))
        self._free = weakref.finalize(self, _lib.ghostty_terminal_free, self._handle)
        heard: list[bytes | Osc] = []

        def on_reply(_terminal: int, _userdata: int, reply: int, size: int) -> None:
            heard.append(ctypes.string_at(reply, size))

        def on_sequence(_terminal: int, _userdata: int, sequence: Any) -> None:
            osc = sequence.contents.value
            if sequence.contents.tag == UNKNOWN_SEQUENCE_OSC and not osc.truncated:
                terminator = b"\x07" if osc.terminator == OSC_TERMINATOR_BEL else b"\x1b\\"
                heard.append(Osc(_bytes(osc.content), terminator))

        self._heard = heard
        self._callbacks = _OnReply(on_reply), _OnSequence(on_sequence)  # the library keeps no reference
        self._set(EmulatorOption.WRITE_PTY, self._callbacks[0])
        self._set(EmulatorOption.UNKNOWN_SEQUENCE, self._callbacks[1])
        self._set(EmulatorOption.UNKNOWN_MAX_BYTES, byref(c_size_t(_LONGEST_OSC)))

    def close(self) -> None:
        """Free the terminal, as garbage collection would. The library refuses later calls."""
        self._free()
        self._handle.value = None

    def limit_scrollback(self, size: int) -> None:
        self._set(EmulatorOption.SCROLLBACK_MAX_BYTES, byref(c_size_t(size)))

    def trim_scrollback(self, lines: int) -> None:
        """Trim once, by whole pages. Under a standing limit in lines, the library is far slower."""
        self._set(EmulatorOption.SCROLLBACK_MAX_LINES, byref(c_size_t(lines)))
        self._set(EmulatorOption.SCROLLBACK_MAX_LINES, None)

    def set_colours(self, foreground: tuple[int, int, int], background: tuple[int, int, int]) -> None:
        self._set(EmulatorOption.COLOR_FOREGROUND, byref(ColorRgb(*foreground)))
        self._set(EmulatorOption.COLOR_BACKGROUND, byref(ColorRgb(*background)))

    def feed(self, output: bytes) -> list[bytes | Osc]:
        """Returns the replies for the program and the commands that the library didn't know, in order."""
        _lib.ghostty_terminal_vt_write(self._handle, output, c_size_t(len(output)))
        heard = self._heard.copy()
        self._heard.clear()
        return heard

    def resize(self, cols: int, rows: int) -> None:
        _check(_lib.ghostty_terminal_resize(self._handle, c_uint16(cols), c_uint16(rows), *_CELL_PIXELS))

    def compress(self) -> None:
        """Pack the history. The library unpacks what is read again."""
        _check(_lib.ghostty_terminal_compress(self._handle, COMPRESSION_MODE_FULL, byref(c_int())))

    def number(self, data: Data) -> int:
        return int(self._get(data, c_size_t() if data is Data.SCROLLBACK_ROWS else c_uint16()).value)

    def flag(self, data: Data) -> bool:
        return bool(self._get(data, c_bool()).value)

    def mode(self, number: int) -> bool:
        return bool(self._get(Data.MODE, TerminalModeConfig(mode=number & 0x7FFF)).value)

    def title(self) -> str:
        return _bytes(self._get(Data.TITLE, String())).decode(errors="replace")

    def text(self) -> str:
        """Everything, with lines that wrapped joined again."""
        selection = _sized(Selection)
        if (result := _lib.ghostty_terminal_select_all(self._handle, byref(selection))) == NO_VALUE:
            return ""
        _check(result)
        options = _sized(TerminalSelectionFormatOptions, emit=FORMAT_PLAIN, unwrap=True, trim=True)
        options.selection = ctypes.pointer(selection)
        return _formatted(_lib.ghostty_terminal_selection_format_alloc, self._handle, None, options)

    def styled(self, area: Area, rows: int, *, with_state: bool = False) -> str:
        """Output that draws the first rows of an area, and `with_state` restores the cursor and the modes."""
        end = self._cell(area, self.number(Data.COLS) - 1, rows - 1)
        selection = _sized(Selection, start=self._cell(area, 0, 0), end=end)
        extra = _sized(FormatterTerminalExtra, screen=_sized(FormatterScreenExtra))
        extra.modes = extra.scrolling_region = extra.keyboard = with_state
        extra.screen.cursor = extra.screen.style = with_state
        extra.screen.kitty_keyboard = extra.screen.charsets = with_state
        options = _sized(FormatterTerminalOptions, emit=FORMAT_VT, extra=extra)
        options.selection = ctypes.pointer(selection)
        formatter = c_void_p()
        _check(_lib.ghostty_formatter_terminal_new(None, byref(formatter), self._handle, options))
        try:
            return _formatted(_lib.ghostty_formatter_format_alloc, formatter, None)
        finally:
            _lib.ghostty_formatter_free(formatter)

    def _cell(self, area: Area, x: int, y: int) -> Any:
        cell = _sized(GridRef)
        _check(_lib.ghostty_terminal_grid_ref(self._handle, Point(area, (x, y)), byref(cell)))
        return cell

    def _get(self, data: Data, out: Any) -> Any:
        _check(_lib.ghostty_terminal_get(self._handle, data, byref(out)))
        return out

    def _set(self, option: EmulatorOption, value: object) -> None:
        _check(_lib.ghostty_terminal_set(self._handle, option, value))


def _bytes(string: Any) -> bytes:
    return ctypes.string_at(string.ptr, string.len) if string.len else b""


def _formatted(format: Any, *arguments: object) -> str:
    text, size = c_void_p(), c_size_t()
    _check(format(*arguments, byref(text), byref(size)))
    try:
        return _bytes(String(text, size)).decode()
    finally:
        _lib.ghostty_free(None, text, size)
