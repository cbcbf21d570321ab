"""What the holder guarantees, whatever a daemon asks of it."""

import pytest

from host_agent.terminal.holder import wire


async def test_nothing_is_typed_on_the_strength_of_an_old_screen(agent):
    await agent.script()
    terminal = agent.driver._terminal
    old = terminal.offset
    assert (await terminal.link.request(wire.PASTE, old, b"one\ntext"))[0]
    await agent.until(lambda: agent.driver.text().endswith("text"))
    for operation, blob in ((wire.ENTER, b""), (wire.PRESS, b"\r"), (wire.PASTE, b"two\nmore")):
        assert not (await terminal.link.request(operation, old, blob))[0]
    assert (await terminal.link.request(wire.ENTER, terminal.offset))[0]
    assert await agent.until(lambda: agent.prompts) == ["text"]


async def test_an_operation_from_a_newer_daemon_is_skipped(agent):
    await agent.script()
    agent.driver._terminal.link.send(250, 1, b"from the future")
    await agent.driver.press(["a", "enter"])
    assert await agent.until(lambda: agent.prompts) == ["a"]


@pytest.mark.parametrize("size", [100, 2_000_000])
async def test_an_agent_that_reads_nothing_does_not_block_it(agent, tmp_path, size):
    await agent.script("--no-echo", "--frozen-while", frozen := tmp_path / "frozen")
    frozen.touch()
    agent.driver._terminal.link.send(wire.KEYS, 1, b"\x1b[200~" + b"x" * size + b"\x1b[201~")
    await agent.driver.press(["enter"])
    frozen.unlink()
    assert await agent.until(lambda: agent.prompts) == ["x" * size]
