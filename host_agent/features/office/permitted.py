"""Which operations the page may call, and what a read-only link may do with them."""

from typing import Any

from host_agent.base.channel import Json
from host_agent.base.client import API_VERSION
from host_agent.base.spec import READING, Operation, declared_in
from host_agent.features.agents import commands as agents
from host_agent.features.artifacts import commands as artifacts
from host_agent.features.devices import commands as devices
from host_agent.features.hosts import commands as hosts
from host_agent.features.messages import commands as messages
from host_agent.features.notes import commands as notes
from host_agent.features.office import commands as office
from host_agent.features.office.links import Access
from host_agent.features.reviews import commands as reviews
from host_agent.features.routines import commands as routines
from host_agent.features.sharing import commands as sharing
from host_agent.features.tasks import commands as tasks
from host_agent.features.watches import commands as watches
from shared.errors import LongwireError, not_allowed

_ANSWERING = (agents.ApproveDialog, agents.DenyDialog, agents.AnswerAgent)
_OPERATIONS: tuple[type[Operation[Any]], ...] = (
    *(agents.ListAgents, agents.ExplainAgent, agents.ReadScreen, agents.ReadTranscript),
    *(agents.AttachToAgent, agents.PressKeys, *_ANSWERING),
    *(agents.StartAgent, agents.RenameAgent, agents.StopAgent, agents.ResumeAgent),
    *(agents.ForkAgent, agents.ArchiveAgent, agents.ConfigureAgent),
    *(messages.SendMessage, messages.CancelMessage, messages.ReleaseMessages),
    *(office.DismissMessage, office.MessageText),
    *(hosts.InviteHost, hosts.RevokeHost),
    *(tasks.TaskCreate, sharing.TaskShare, sharing.TaskJoin, sharing.TaskUnshare),
    *(artifacts.ArtifactUpload, artifacts.ArtifactDownload, reviews.ReviewFiles),
    # Every command about the things that a team works on.
    *(
        each.operation
        for feature in (notes, artifacts, reviews, routines, watches, devices)
        for each in declared_in(feature)
        if each.is_command
    ),
)
PERMITTED = {each.declaration.name: each for each in _OPERATIONS}

# Looking at a finished turn makes an agent `idle`, so a read-only link is made to peek.
_FORCED_IF_READ_ONLY: dict[type[Operation[Any]], Json] = {
    agents.ReadScreen: {"peek": True},
    agents.ReadTranscript: {"peek": True},
    agents.AttachToAgent: {"peek": True, "read_only": True},
}


def permitted_operation(name: str) -> type[Operation[Any]]:
    if name not in PERMITTED:
        raise not_allowed(f"The office doesn't run {name[:40]!r}. Use the `longwire` command.")
    return PERMITTED[name]


def request_for(access: Access, operation: type[Operation[Any]], args: Json) -> Json:
    """The request to give the dispatcher, which checks the arguments' shape."""
    if access == "read_only":
        if operation.declaration.does != READING and operation not in _FORCED_IF_READ_ONLY:
            raise not_allowed("This link is read-only. `longwire office` gives one that can make changes.")
        args = args | _FORCED_IF_READ_ONLY.get(operation, {})
    if operation in _ANSWERING and not args.get("seen"):
        raise LongwireError("usage", "Give `seen`, from `explain`, so that no other dialog is answered.")
    if args.get("wait") or (args.get("until") and operation is not watches.WatchAdd):
        raise LongwireError("usage", "The office doesn't wait on a message. Leave `wait` and `until` out.")
    return {"v": API_VERSION, "op": operation.declaration.name, "args": args}
