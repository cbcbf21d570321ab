import tomllib

from host_agent.kinds.codex.settings import their_settings
from tests.kinds.launches import THEIR_HOOK, values
from tests.support.projects import git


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


def test_an_empty_git_folder_hides_none_of_a_repositorys_settings(tmp_path):
    top = tmp_path / "repository"
    for folder in (top / "below/.git", top / ".codex", tmp_path / ".codex"):
        folder.mkdir(parents=True)
    git(top, "init", "-q")
    (top / ".codex/config.toml").write_text('model = "theirs"')
    (tmp_path / ".codex/config.toml").write_text(f'[projects."{top}"]\ntrust_level = "trusted"')
    assert their_settings([], str(top / "below"), {"HOME": str(tmp_path)})["model"] == "theirs"
