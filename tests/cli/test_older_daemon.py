"""A daemon that stays through an upgrade leaves out the fields that later releases added."""

from pathlib import Path

import pytest

from host_agent.base.home import Home, installed_code
from host_agent.cli.table import commands
from host_agent.cli_support.calling import DaemonReply, show
from host_agent.cli_support.parsing import parse
from shared.errors import LongwireError


def test_a_missing_field_is_blamed_on_the_daemon_only_if_that_runs_other_code(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGWIRE_HOME", str(tmp_path))
    monkeypatch.setattr("host_agent.base.sockets.socket_folder", lambda root: root)

    def show_with_daemon_of(code):
        Path(Home().stamp).write_text(f"{code} 1 0.1.0 {tmp_path}")
        show(parse(commands()["hosts"], []), DaemonReply({"result": {}}), lambda host: host["pending"])

    with pytest.raises(LongwireError, match="longwire down") as refusal:
        show_with_daemon_of("other")
    assert refusal.value.code == "unsupported"
    with pytest.raises(KeyError):
        show_with_daemon_of(installed_code())
