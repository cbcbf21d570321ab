"""The commands that fit Longwire into agents: the skill, and entries in their settings."""

import os
from collections.abc import Sequence

from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.cli_support import output
from host_agent.cli_support.calling import show_own
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.setup.commands import ManageIntegration, ManageSkill
from host_agent.features.setup.integrations.installer import Installer
from host_agent.features.setup.integrations.skill import copies
from host_agent.features.setup.results import IntegrationView, SkillCopy, SkillText
from host_agent.kind_support.kind import Kind
from host_agent.kinds.adapters import INTEGRATIONS, adapter_of
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError

_NEEDS_NOTHING = "Whatever it can use is passed when Longwire starts it."


def run_skill(invocation: Invocation[ManageSkill]) -> int:
    action = invocation.args.action
    if action == "show":
        show_own(invocation, SkillText(text=copies.bundled()), copies.bundled())
        return 0
    act = {"enable": copies.enable, "status": copies.status, "disable": copies.disable}[action]
    found = act(Home(), os.environ)
    if failed := [
        f"{copy['path']}: {copy['note']}"
        for copy in found
        if copy["state"] == "failed" and action != "status"
    ]:
        raise LongwireError("skill_failed", f"Can't change {' '.join(failed)} The other folders are done.")
    if found or invocation.as_json:
        _show(invocation, found, [", ".join(copy["agents"]) for copy in found])
    else:
        output.result("No agent that takes skills was found. Install one, then run `longwire skill enable`.")
    return 0


def run_integration(invocation: Invocation[ManageIntegration]) -> int:
    home, action, kind = Home(), invocation.args.action, invocation.args.kind
    kinds = load_kinds(SettingsFile(home.settings).load().kinds)
    if kind is not None and kind not in kinds:
        raise LongwireError(
            "unknown_kind", f"There is no kind {kind[:40]!r}. Name one of {', '.join(kinds)}."
        )
    chosen = [kinds[name] for name in ([kind] if kind else INTEGRATIONS)]
    reports = [_integrate(home, each, action, is_named=kind is not None) for each in chosen]
    _show(invocation, reports, [report["kind"] for report in reports])
    if action == "install" and not invocation.as_json:
        for report in reports:
            if report["state"] == "installed":
                output.aside(
                    "It applies to agents started from now on. `longwire integration uninstall` undoes it."
                )
            elif report["state"] == "not_found":
                name = report["kind"]
                output.aside(
                    f"Only {INTEGRATIONS[name].title} needs this. "
                    f"To install it regardless, add `{name}` to the command."
                )
    return 0


def _integrate(home: Home, kind: Kind, action: str, *, is_named: bool) -> IntegrationView:
    if (entries := adapter_of(kind).integration) is None:
        return IntegrationView(kind=kind.name, state="not_needed", path=None, note=_NEEDS_NOTHING)
    installer = Installer.for_kind(home, entries, kind)
    if action == "install":
        return installer.install(even_if_not_found=is_named)
    return installer.status() if action == "status" else installer.uninstall()


def _show(
    invocation: Invocation[ManageSkill | ManageIntegration],
    reports: Sequence[SkillCopy | IntegrationView],
    agents: list[str],
) -> None:
    if invocation.as_json:
        output.as_json(reports)
        return
    rows = [
        [who, each["state"].replace("_", " "), each["path"]]
        for who, each in zip(agents, reports, strict=True)
    ]
    output.result(output.table("FOR STATE FILE", rows))
    for each in reports:
        if each["note"]:
            output.aside(f"{each['path']}: {each['note']}" if each["path"] else each["note"])


RUNNERS = (
    runs(ManageSkill, run_skill),
    runs(ManageIntegration, run_integration),
)
