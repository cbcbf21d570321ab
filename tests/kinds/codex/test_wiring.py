import tomllib

from tests.kinds.launches import THEIR_HOOK, values


def test_codex_keeps_its_sandbox_and_the_persons_overrides_and_trusts_only_our_hook(plan):
    theirs = 'hooks.Stop=[{hooks=[{type="command",command="theirs"}]}]'
    launch = plan("codex", args=["-c", theirs, "-c", "model=bare"])
    bare, *overrides = values(launch, "-c")
    settings = tomllib.loads("\n".join(overrides))
    assert bare == "model=bare"
    assert settings["hooks"]["Stop"][0] == THEIR_HOOK
    trusted = [place for place in settings["hooks"]["state"] if ":stop:" in place]
    assert trusted == ["/<session-flags>/config.toml:stop:1:0"]
    assert settings["mcp_servers"]["longwire"]["tools"] == {"reply": {"approval_mode": "approve"}}
    assert "sandbox" not in " ".join(launch.argv)
