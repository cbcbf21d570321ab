"""Inputs that a target once failed on, cut down. Each names what must hold."""

import pytest

from tests.fuzz.target import targets

DEEP = b"[" * 1200 + b"]" * 1200
FORK = b'{"payload":{"history_base":{"thread_id":"parent","end_byte_offset":%d}}}'
USER, TEXT = b'{"role": "user"}', b'{"type": "text", "text": "hi"}'

FINDINGS = {
    "a deeply nested line of Claude Code's is skipped": ("claude", b'{"unknown":%s}' % DEEP),
    "a deeply nested line of Gemini CLI's is skipped": ("gemini", b'{"$set":%s}' % DEEP),
    "a deeply nested first line of Codex's is skipped": ("codex", b'{"timestamp":%s}' % DEEP),
    "a fork's offset past its parent's end doesn't hang": ("codex_fork", FORK % 2**53),
    "a fork's offset past 64 bits doesn't crash": ("codex_fork", FORK % 2**64),
    "one row of OpenCode's that isn't JSON hides no other": ("opencode", b"1\n%s\n{cut" % USER),
    "a time of OpenCode's may be something else than a number": ("opencode", b"1.0\n%s\n%s" % (USER, TEXT)),
    "a URL with an overlong label is refused": ("url", b"wss://%s.example" % (b"x" * 64)),
    "deeply nested settings are refused": ("settings", b"version = " + DEEP),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_a_finding_stays_fixed(finding):
    name, data = FINDINGS[finding]
    targets()[name].check(data)
