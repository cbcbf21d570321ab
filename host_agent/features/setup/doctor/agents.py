"""The agents' programs on this machine, and how well Longwire is fitted into them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from host_agent.base.checks import Check, failed, ok, refused, warning
from host_agent.base.home import Home
from host_agent.base.versions import release
from host_agent.features.setup.integrations.installer import Installer
from host_agent.features.setup.integrations.skill import copies
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.setting_up import Integration
from host_agent.kinds.adapters import INTEGRATIONS
from shared.errors import LongwireError

_PATIENCE = 30
_IF_WRONG = "If a status looks wrong, `longwire explain AGENT` names the rule to correct in `[kinds.{}]`."


def check_agents(home: Home, kinds: dict[str, Kind]) -> list[Check]:
    # Last to first, so that a kind which is only `like` another leaves their program to that one.
    by_program = {kind.program: kind for kind in reversed(kinds.values()) if shutil.which(kind.program)}
    with ThreadPoolExecutor() as pool:
        programs = sorted(pool.map(_check_program, by_program.values()), key=lambda check: check["name"])
    if not programs:
        fix = f"Install one, as with `{kinds['claude'].install_hint}`, or add its folder to PATH."
        programs = [warning("agents", "No coding agent is on PATH.", fix)]
    checks = [*programs, *_check_skill(home)]
    for name, entries in INTEGRATIONS.items():
        checks += _check_integration(home, entries, kinds[name])
    return checks


def _check_program(kind: Kind) -> Check:
    name, if_wrong = f"agent {kind.name}", _IF_WRONG.format(kind.name)
    if not kind.tested_version:
        return warning(name, "Longwire has not been tested with it.", if_wrong)
    install = f"`{kind.install_hint}`" if kind.install_hint else "its own installer"
    found, tested = _version_of(kind.program), release(kind.tested_version)
    if not found:
        return failed(
            name, f"`{kind.program} --version` gives no version.", f"Install it again with {install}."
        )
    version = ".".join(map(str, found))
    if found == tested:
        return ok(name, f"version {version}, as tested")
    if found < tested:
        detail = f"Version {version} is older than {kind.tested_version}, which was tested."
        return warning(name, detail, f"Upgrade it with {install}.")
    return warning(
        name, f"Version {version} is newer than {kind.tested_version}, which was tested.", if_wrong
    )


def _version_of(program: str) -> tuple[int, ...]:
    """Output goes to a file, since a pipe would stay open during any update that the program starts."""
    with tempfile.TemporaryFile() as said:
        try:
            quiet = subprocess.DEVNULL
            subprocess.run(
                [program, "--version"], stdin=quiet, stdout=said, stderr=quiet, timeout=_PATIENCE, check=True
            )
        except (OSError, subprocess.SubprocessError):
            return ()
        said.seek(0)
        return release(said.read(4096).decode(errors="replace"))


def _check_skill(home: Home) -> Iterator[Check]:
    found = copies.status(home, os.environ)
    missing = [agent for copy in found if copy["state"] == "not_installed" for agent in copy["agents"]]
    if missing:
        detail = (
            f"It is not installed for {', '.join(missing)}, which can reply but won't know what else to do."
        )
        yield warning("skill", detail, "Run `longwire skill enable`.")
    for copy in found:
        if copy["state"] == "installed":
            yield ok("skill", copy["path"])
        elif copy["note"]:
            finding = failed if copy["state"] == "failed" else warning
            yield finding("skill", f"{copy['path']} is not the bundled one ({copy['state']}).", copy["note"])


def _check_integration(home: Home, entries: Integration, kind: Kind) -> Iterator[Check]:
    try:
        report = Installer.for_kind(home, entries, kind).status()
    except LongwireError as error:
        yield refused("integration", error.message)
        return
    if report["state"] == "installed" and not report["note"]:
        yield ok("integration", str(report["path"]))
    elif report["state"] != "not_found":
        detail = f"{entries.title} can't use Longwire's hooks and tools as {report['path']} is."
        yield warning("integration", detail, report["note"] or "Run `longwire integration install`.")
