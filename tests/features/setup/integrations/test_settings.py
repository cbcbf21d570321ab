"""`longwire integration`, on settings files as people really have them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from host_agent.base.home import Home
from host_agent.features.setup.integrations.installer import Installer
from host_agent.kind_support.agent_settings import parse_settings
from host_agent.kind_support.settings_document import Document
from host_agent.kinds.gemini.integration import INTEGRATION
from shared.errors import LongwireError

THEIR_HOOK = {"hooks": [{"type": "command", "command": "echo é // not a comment"}]}
THEIRS = {"hooks": {"AfterTool": [THEIR_HOOK]}, "mcpServers": {"db": {"command": "db"}}}
COMMENTED = (
    '// mine\n{\n\t"hooks": { // "why", }\n\t\t"AfterTool": [ /* none */ ],\n\t},\n\t"a": 1.50 // last\n}\n'
)
FILES = {
    "indented": json.dumps(THEIRS, indent=4, ensure_ascii=False).encode(),
    "one line": json.dumps(THEIRS, separators=(",", ":")).encode(),
    "comments": COMMENTED.encode(),
    "crlf and bom": COMMENTED.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": COMMENTED.encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{COMMENTED}".encode("utf-16-be"),
    "empty parts": b'{"hooks": {"AfterTool": [ ]}, "mcpServers": {\n}}',
    "repeated key": b'{"hooks": {}, "hooks": {"Other": []}}',
    "empty object": b"{ }",
    "empty file": b"",
}


@pytest.fixture
def file(tmp_path):
    (tmp_path / ".gemini").mkdir()
    return tmp_path / ".gemini/settings.json"


@pytest.fixture
def installer(tmp_path, file):
    return Installer(
        Home(str(tmp_path / "longwire")), INTEGRATION, {"HOME": str(tmp_path)}, ["AfterTool", "AfterAgent"]
    )


def install(installer):
    return installer.install(even_if_not_found=False)


def read(file):
    data = file.read_bytes()
    return parse_settings(data.decode(json.detect_encoding(data)), "the file")


@pytest.mark.parametrize("original", FILES.values(), ids=FILES)
def test_uninstall_restores_every_byte(installer, file, tmp_path, original):
    file.write_bytes(original)
    assert install(installer)["state"] == "installed"
    assert read(tmp_path / "longwire/integration.json")["version"] == 1
    installed, found = file.read_bytes(), read(file)
    assert found["mcpServers"]["longwire"]["args"][0] == "mcp"
    assert "longwire hook" in found["hooks"]["AfterTool"][-1]["hooks"][0]["command"]
    if b"db" in original:
        assert found["hooks"]["AfterTool"][0] == THEIR_HOOK and "db" in found["mcpServers"]
    if b"\r\n" in original:
        assert installed.count(b"\n") == installed.count(b"\r\n")
    install(installer)
    assert file.read_bytes() == installed
    assert installer.uninstall()["state"] == "not_installed"
    assert file.read_bytes() == original


@pytest.mark.parametrize(
    ("original", "why"),
    [
        (b'{\n"a": 1\n"b": 2}', "line 3, column 1"),
        (b'{"a": 1} x', "Extra data"),
        (b'{"a": [', "line 1"),
        (b"[]", "must be an object"),
        (b'{"hooks": {"AfterTool": {}}}', "hooks.AfterTool must be an array"),
        ('{"a": "é"}'.encode("cp1252"), "UTF-8"),
        (b"[" * 5000, "too deep"),
    ],
    ids=range(7),
)
def test_a_file_that_it_cannot_follow_is_refused_and_unchanged(installer, file, original, why):
    file.write_bytes(original)
    with pytest.raises(LongwireError, match=why):
        install(installer)
    assert file.read_bytes() == original


def test_what_the_person_changed_since_is_kept(installer, file):
    file.write_text("{}")
    install(installer)
    edited = read(file) | {"theme": "dark"}
    edited["hooks"]["AfterTool"][0]["hooks"] += THEIR_HOOK["hooks"]
    edited["mcpServers"]["db"] = {"command": "db"}
    del edited["hooks"]["AfterAgent"]
    file.write_text(json.dumps(edited))
    assert installer.status()["state"] == "incomplete"
    assert install(installer)["state"] == "installed"
    installer.uninstall()
    assert read(file) == THEIRS | {"theme": "dark"}


def test_their_own_server_and_choices_are_reported_and_not_overruled(installer, file):
    theirs = {
        "mcpServers": {"longwire": {"args": ["mcp", "--name", "ide"]}},
        "hooksConfig": {"enabled": False},
    }
    file.write_text(json.dumps(theirs))
    note = install(installer)["note"]
    assert "Your own MCP server" in note and "hooksConfig.enabled" in note
    assert {key: value for key, value in read(file).items() if key != "hooks"} == theirs
    installer.uninstall()
    assert read(file) == theirs


def test_a_link_and_its_permissions_stay(installer, file, tmp_path):
    (real := tmp_path / "dotfile").write_text("{}")
    real.chmod(0o664)
    file.symlink_to(real)
    install(installer)
    assert file.is_symlink() and "hooks" in read(real) and real.stat().st_mode & 0o777 == 0o664


def test_the_command_touches_only_an_agent_that_is_found_or_named(bare):
    def state(*words):
        return bare.json("integration", *words)[0]["state"]

    assert (state("install"), state("install", "claude")) == ("not_found", "not_needed")
    assert bare.refusal("integration", "install", "gemni")["code"] == "unknown_kind"
    assert not (bare.folder / ".gemini").exists()
    assert (state("install", "gemini"), state("status")) == ("installed", "installed")
    state("uninstall")
    assert not (bare.folder / ".gemini").exists()


_GAPS = st.sampled_from(["", " ", "\n", "\n  ", " // c, }\n", "/* , */"])


@given(st.lists(_GAPS, min_size=9, max_size=9), st.sampled_from(["", ","]), st.sampled_from("ab"))
def test_an_edit_harms_no_neighbour_whatever_the_layout(gaps, last_comma, key):
    tokens = ["{", '"a"', ":", "1", ",", '"b":2', last_comma, "}", ""]
    text = "".join(gap + token for gap, token in zip(gaps, tokens, strict=True))
    document = Document(text)
    document.add((), "c", {"d": [3]})
    assert parse_settings(document.text, "") == {"a": 1, "b": 2, "c": {"d": [3]}}
    document.remove(("c",))
    assert document.text == text
    document.remove((key,))
    assert parse_settings(document.text, "") == ({"b": 2} if key == "a" else {"a": 1})
