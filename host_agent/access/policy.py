"""What an agent may do. A person may do anything on any host of their account."""

from host_agent.access.party import Party
from host_agent.agents.card import Card
from host_agent.agents.directory import Directory
from host_agent.agents.launcher import Launcher
from host_agent.base.settings import SettingsFile
from host_agent.base.spec import AGENT, PERSON, READING, Operation
from shared.errors import LongwireError
from shared.status import AgentStatus


class Policy:
    def __init__(self, directory: Directory, launcher: Launcher, settings: SettingsFile) -> None:
        self._directory = directory
        self._launcher = launcher
        self._settings = settings

    def check_caller(self, caller: Party, operation: Operation) -> None:
        if operation.who == PERSON and not caller.is_person:
            raise _refused(
                f"Only a person may run `longwire {operation.name}`. Ask yours with `longwire notify`."
            )
        if operation.who == AGENT and caller.is_person:
            raise _refused(
                f"`longwire {operation.name}` is for an agent to run from inside its own terminal."
            )

    def check_target(self, caller: Party, operation: Operation, target: Card, keys: list[str]) -> None:
        """Asked on the target's own host, whose settings have the last word."""
        if caller.is_person or operation.does == READING:
            return
        allowed = self._settings.current.agents.keys
        if operation.name in ("approve", "deny"):
            if allowed != "approve" or target.id == caller.id:
                raise _refused(
                    "Only a person may answer an agent's dialog. Ask yours with `longwire notify`."
                )
        elif operation.name == "keys":
            self._check_keys(caller, target, keys, allowed)
        elif target.id != caller.id and not self._directory.descends_from(target, caller.id):
            raise _refused(
                f"An agent may {operation.name} only itself and those it started. Ask your person."
            )

    def _check_keys(self, caller: Party, target: Card, keys: list[str], allowed: str) -> None:
        """Keys pass neither the frame nor the gate, so they could answer a dialog or pose as the person."""
        interrupt = self._launcher.kind_of(target).interrupt_keys
        interrupts_child = target.parent == caller.id and {key.lower() for key in keys} <= set(interrupt)
        may_press = {
            "none": False,
            "interrupt": interrupts_child,
            "type": interrupts_child or target.status is not AgentStatus.BLOCKED,
            "approve": True,
        }[allowed]
        if not may_press or target.id == caller.id:
            raise _refused(
                f"This host's `agents.keys` setting ({allowed}) doesn't let you press those keys in "
                f"{target.label}. Send it a message instead; an agent that you started is interrupted with "
                f"{' '.join(interrupt)}."
            )


def _refused(message: str) -> LongwireError:
    return LongwireError("not_allowed", message)
