"""Our declarations of the library, held against those that its wheel was built with."""

import ctypes

import pytest
from pyghostty import ffi, lib

from host_agent.terminal import ghostty


def test_every_struct_has_the_librarys_layout():
    structs = {name: each for name, each in vars(ghostty).items() if hasattr(each, "_fields_")}
    assert len(structs) == 12
    for name, ours in structs.items():
        theirs = dict(ffi.typeof(f"Ghostty{name}").fields)
        layout = [
            (field, getattr(ours, field).offset, getattr(ours, field).size) for field, _ in ours._fields_
        ]
        expected = [(field, each.offset, ffi.sizeof(each.type)) for field, each in theirs.items()]
        if ours is ghostty.TerminalUnknownSequence:  # it is only read, and only its start
            assert [each[:2] for each in layout] == [each[:2] for each in expected]
        else:
            assert (layout, ctypes.sizeof(ours)) == (expected, ffi.sizeof(f"Ghostty{name}")), name


def test_every_constant_has_the_librarys_value():
    families = {
        "TERMINAL_OPT": ghostty.EmulatorOption,
        "TERMINAL_DATA": ghostty.Data,
        "POINT_TAG": ghostty.Area,
    }
    ours = {f"{prefix}_{each.name}": each for prefix, family in families.items() for each in family} | {
        "NO_VALUE": ghostty.NO_VALUE,
        "FORMATTER_FORMAT_PLAIN": ghostty.FORMAT_PLAIN,
        "FORMATTER_FORMAT_VT": ghostty.FORMAT_VT,
        "TERMINAL_UNKNOWN_SEQUENCE_OSC": ghostty.UNKNOWN_SEQUENCE_OSC,
        "OSC_TERMINATOR_BEL": ghostty.OSC_TERMINATOR_BEL,
        "TERMINAL_COMPRESSION_MODE_FULL": ghostty.COMPRESSION_MODE_FULL,
    }
    assert ours == {name: getattr(lib, f"GHOSTTY_{name}") for name in ours}


def test_a_closed_terminal_fails_instead_of_touching_freed_memory():
    terminal = ghostty.Emulator(20, 4)
    terminal.close()
    assert terminal.feed(b"\x1b[6n") == []
    for use in (terminal.text, terminal.title, lambda: terminal.styled(ghostty.Area.ACTIVE, 4)):
        with pytest.raises(RuntimeError):
            use()
