"""One home, one machine: clusters that share a folder, and machines that change."""

import shlex
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from host_agent.base.autostart import daemon_command
from host_agent.base.home import Home
from tests.support.machines import Machine
from tests.support.servers import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the machines are Linux's namespaces")
DAEMON = "host_agent.daemon"


@pytest.fixture
def boot():
    """The path is short, so that sockets are in the home."""
    with TemporaryDirectory(dir="/tmp") as folder, ExitStack() as machines:
        yield lambda name, **facts: machines.enter_context(
            closing(Machine(Path(folder, "disk"), name, **facts))
        )


def start(machine, name="trainer"):
    machine.json("start", name, "--kind", "generic", "--", "cat")
    return machine


def agents(machine, **options):
    """Whether each one runs."""
    return {each["name"]: each["status"] != "exited" for each in machine.json("list", **options)}


def at(machine, path="lw"):
    machine.env["LONGWIRE_HOME"] = str(machine.folder / path)
    return machine


def test_nodes_that_share_a_folder_and_an_id_are_each_a_host_with_the_same_settings(boot):
    first = start(boot("node1"))
    second = boot("node2", id=first.id)
    (settings := first.disk / ".config/longwire").mkdir(parents=True)
    (settings / "config.toml").write_text('agents.keys = "none"')
    assert agents(second) == {}
    assert second.json("config", "agents.keys")[0]["value"] == "none"
    assert "host of its own" in second.json("status")["news"][0]["text"]
    first.json("down")
    assert agents(first) == {"trainer": True}

    second.json("down", "--agents")
    refusal = at(first, ".local/share/longwire/machines/node2").refusal("list")
    assert refusal["code"] == "home_in_use" and "node2" in refusal["message"]


@pytest.mark.parametrize("locks", [False, True])
def test_a_home_is_refused_while_its_daemon_or_its_agents_run_elsewhere(boot, locks):
    first, second = start(at(boot("node1", locks=locks))), at(boot("node2", locks=locks))
    refusal = second.refusal("list")
    assert refusal["code"] == "home_in_use" and "node1" in refusal["message"]
    first.json("down")
    for command in ("list", "status", "down"):
        assert second.refusal(command)["code"] == "home_in_use"
    assert agents(first) == {"trainer": True}
    first.json("down", "--agents")
    assert agents(second) == {"trainer": False}


def test_the_refusal_names_the_way_on_from_a_dead_node(boot):
    start(first := at(boot("node1"))).close()
    second = at(boot("node2"))
    assert f"`LONGWIRE_HOME={first.folder}/lw longwire up --take-over`" in second.refusal("list")["message"]
    second.json("up", "--take-over")
    assert agents(second) == {"trainer": False}


def test_a_daemon_whose_home_is_taken_over_goes_and_ends_no_agent(boot):
    first, second = start(at(boot("node1", locks=True))), at(boot("node2", locks=True))
    second.json("up", "--take-over")
    wait_until(lambda: not first.count(DAEMON), "the first daemon to go")
    assert first.count("cat") == 1
    assert "node2" in first.refusal("list")["message"]


@pytest.mark.parametrize("kept", [("id", "hardware"), ("name", "hardware")], ids=["renamed", "new id"])
def test_a_node_keeps_its_home_over_a_power_cut_and_one_change(boot, kept):
    start(before := boot("node1")).close()
    after = boot(**{"name": "renamed"} | {fact: getattr(before, fact) for fact in kept})
    assert agents(after) == {"trainer": False}


def test_a_node_keeps_its_home_though_a_boot_changes_what_its_cards_say(boot):
    def node(queue_pair, random, **facts):
        machine = boot(
            "node1", hardware=f"00:00:{queue_pair}:fe:80{':00' * 6}:b8:ce:f6:03:00:1c:5a:2e", **facts
        )
        machine.shell(
            f"cd /sys/class/net; mkdir -p vf/device; echo {random} > vf/address; echo 1 > vf/addr_assign_type"
        )
        return machine

    start(before := node("10:49", "02:11:11:11:11:11")).close()
    assert agents(node("11:07", "02:22:22:22:22:22", id=before.id)) == {"trainer": False}


def test_a_disk_takes_its_home_to_another_machine(boot):
    start(boot("old", network=False)).close()
    assert agents(boot("new", network=False)) == {"trainer": False}


def test_containers_have_a_volume_one_at_a_time(boot):
    first = start(boot("3f9a12c4", network=False, hardware=""))
    first.json("down")
    second = boot("77b0e1d2", network=False, hardware="", boot=first.boot)
    for words in (["list"], ["up", "--take-over"]):
        assert "3f9a12c4" in second.refusal(*words)["message"]
    first.close()
    assert agents(second) == {"trainer": False}


def test_a_container_finds_its_forerunners_home_on_a_network_volume(boot):
    start(boot("pod-a", hardware="")).json("down", "--agents")
    assert agents(boot("pod-b", hardware="")) == {"trainer": False}


@pytest.mark.parametrize("down", [["down"], ["down", "--agents"]], ids=["in use", "idle"])
def test_a_home_that_records_no_machine_stays_with_the_one_that_made_it(boot, down):
    first = start(at(boot("node1"), ".local/share/longwire"))
    first.json(*down)
    del first.env["LONGWIRE_HOME"]
    (first.home / "machine.json").unlink()
    assert agents(second := boot("node2")) == {}
    assert at(second, ".local/share/longwire").refusal("list")["code"] == "home_in_use"
    assert agents(first) == {"trainer": "--agents" not in down}


def test_the_shared_service_starts_each_nodes_own_daemon(boot):
    first, second = start(boot("node1")), boot("node2")
    usual = Home(str(first.folder / ".local/share/longwire"))
    second.shell(shlex.join([*daemon_command(usual.root), "--detach"]) + " | cat")
    assert second.json("status")["running"]
    assert (first.home / "machines/node2/longwire.db").exists()


def test_a_home_that_is_deleted_from_another_node_ends_its_agents(boot):
    first = start(at(boot("node1")))
    at(boot("node2")).shell('rm -r "$LONGWIRE_HOME"')
    wait_until(lambda: not first.count(DAEMON) and not first.count("cat"), "both to go")


def test_an_unmounted_disk_ends_no_agent(boot):
    first = start(at(boot("node1", network=False)))
    first.shell('umount --lazy "$HOME"')
    wait_until(lambda: not first.count(DAEMON), "the daemon to go")
    assert first.count("cat") == 1
    first.shell(f'mount --bind {first.disk} "$HOME"')
    assert agents(first) == {"trainer": True}
