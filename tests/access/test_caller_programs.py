"""What the daemon runs for an agent has that agent's rights, and no more."""

import asyncio
import json
import shlex
import sys

from host_agent.access import caller_programs
from tests.support import slow_to_end
from tests.support.projects import git, new_repository, toml
from tests.support.servers import program, wait_until
from tests.support.team import Child, wait_for_job

LONGWIRE = f"{shlex.quote(program('longwire'))} --json"
WITHOUT_TOKEN = f"env -u LONGWIRE_TOKEN {LONGWIRE}"


def hook(repository, name, script):
    path = repository / ".git/hooks" / name
    path.write_text(f"#!/bin/sh\n{script}\nexit 0\n")
    path.chmod(0o755)


def answer_in(path):
    return json.loads(
        wait_until(lambda: path.exists() and path.read_text().endswith("}\n") and path.read_text(), path.name)
    )


def test_a_git_hook_calls_longwire_as_whoever_merges(host):
    new_repository(host.work, file="base\n")
    lead, out = host.start("lead"), host.folder
    hook(
        host.work,
        "post-merge",
        f"{LONGWIRE} backup {out}/one.tar > {out}/plain\n"
        f"{WITHOUT_TOKEN} backup {out}/two.tar > {out}/bare\n"
        f"{WITHOUT_TOKEN} notify merged > {out}/notice\n"
        f"(until [ -e {out}/later ]; do sleep 0.05; done; {LONGWIRE} backup {out}/three.tar > {out}/left)"
        " > /dev/null 2>&1 &",
    )
    child = Child(host, "child").delegate_from(lead, "--worktree")
    git(host.agent("child")["cwd"], "mv", "file", "moved")
    child.finish()
    wait_for_job(host, child.job, status="done")
    assert lead.json("job", "merge", "child")["merged"]
    (out / "later").touch()
    for name in ("plain", "bare", "left"):
        assert answer_in(out / name)["error"]["code"] == "not_allowed"
    assert answer_in(out / "notice")["from"]["name"] == "lead"
    assert list(out.glob("*.tar")) == []


def test_a_hook_that_runs_for_another_hosts_agent_has_no_rights_here(laptop, gpu):
    new_repository(laptop.work, file="base\n")
    git(gpu.folder, "clone", laptop.work, clone := gpu.folder / "clone")
    gpu.write_settings(f"projects = {toml({'work': str(clone)})}")
    hook(clone, "post-checkout", f"{WITHOUT_TOKEN} invite > {gpu.folder}/answer")
    Child(gpu, "far").delegate_from(laptop.start("lead"), "--worktree", "--host", "gpu")
    assert answer_in(gpu.folder / "answer")["error"]["code"] == "not_allowed"


async def test_the_children_of_a_cancelled_program_have_time_to_clear_up(tmp_path):
    started, cleared = tmp_path / "started", tmp_path / "cleared"
    program = ("-c", "import signal, sys; open(sys.argv[1], 'w'); signal.pause()", str(started))
    words = (sys.executable, "-I", slow_to_end.__file__, str(cleared), *program)
    running = asyncio.create_task(caller_programs.run(words, {}))
    await asyncio.to_thread(wait_until, started.exists, "the program")
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and cleared.exists()
