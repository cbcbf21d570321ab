import json

import pytest

from shared.errors import LongwireError
from tests.kinds.launches import write


def test_opencode_keeps_the_persons_settings_but_not_another_agents_plugin(plan):
    theirs = {"plugin": ["mine", "file:///parent/opencode-plugin.js"], "permission": "deny", "theme": "t"}
    launch = plan("opencode", env={"OPENCODE_CONFIG_CONTENT": json.dumps(theirs)})
    settings = json.loads(launch.env["OPENCODE_CONFIG_CONTENT"])
    assert settings["plugin"] == ["mine", "file:///agent/opencode-plugin.js"]
    assert (settings["permission"], settings["theme"]) == ({"*": "deny"}, "t")


def test_opencodes_channel_joins_the_persons_own_interface_settings(plan, tmp_path):
    plugins = ["./mine.js", "file:///parent/opencode-channel.js"]
    write(tmp_path / "own/tui.json", json.dumps({"plugin": plugins, "theme": "{file:../theme}"}))
    launch = plan("opencode", channel_socket="/own", env={"OPENCODE_TUI_CONFIG": "own/tui.json"})
    assert json.loads(launch.files[launch.env["OPENCODE_TUI_CONFIG"]]) == {
        "plugin": [f"{tmp_path}/own/./mine.js", "file:///agent/opencode-channel.js"],
        "theme": f"{{file:{tmp_path}/own/../theme}}",
    }


@pytest.mark.parametrize("pure", [{"args": ["--pure"]}, {"env": {"OPENCODE_PURE": "TRUE"}}])
def test_an_opencode_without_plugins_is_not_waited_for(plan, pure):
    launch = plan("opencode", channel_socket="/own", **pure)
    assert "--pure" in launch.no_channel
    with pytest.raises(LongwireError, match="your own deny rules"):
        plan("opencode", mode="ask", **pure)
    assert "OPENCODE_TUI_CONFIG" not in launch.env
