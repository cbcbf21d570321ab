"""Each example of `config.toml` in the manual is one that Longwire accepts."""

from tests.docs.pages import MANUAL, blocks


def test_every_example_of_settings_is_valid(host):
    examples = ["\n".join(block.lines) for page in MANUAL for block in blocks(page) if block.label == "toml"]
    assert examples
    host.home.mkdir(mode=0o700)
    for example in examples:
        (host.home / "config.toml").write_text(example)
        host.json("config")
    (host.home / "config.toml").write_text("[kinds.mine]\nprogam = 'aider'")
    assert host.refusal("config")["code"] == "invalid_settings"
