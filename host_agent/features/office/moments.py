"""What a host says of its own past. In a field named `host`, HERE means the host that said it."""

from typing import Annotated

from msgspec import Meta, Struct

from host_agent.access.party import Party
from host_agent.agents.card import Card
from host_agent.mail.agent_troubles import has_crashed
from shared import limits
from shared.names import Count, Millis
from shared.status import AgentStatus, MessageKind, Status


class AgentSummary(Struct, frozen=True):
    """The part of a card that the timeline shows."""

    id: str
    name: str | None
    kind: str
    interface: str
    host: str
    task: str
    parent: str | None
    status: AgentStatus
    dialog: str | None
    archived: bool
    crashed: bool
    branch: str | None
    created_at: Millis

    @classmethod
    def of(cls, card: Card) -> "AgentSummary":
        same = {name: getattr(card, name) for name in cls.__struct_fields__ if name != "crashed"}
        return cls(**same, crashed=has_crashed(card))


class JobSummary(Struct, frozen=True):
    id: str
    title: str
    status: str
    parent: str
    child: str
    task: str


class RoleHolding(Struct, frozen=True):
    role: str
    agent: str


class MessageStep(Struct, frozen=True, array_like=True):
    time: Millis
    status: Status
    reason: str | None = None
    held: bool = False
    detail: str | None = None


class _Moment(Struct, array_like=True):
    time: Millis
    id: str


class AgentMoment(_Moment, tag="agent"):
    value: AgentSummary | None


class JobMoment(_Moment, tag="job"):
    value: JobSummary


class RoleMoment(_Moment, tag="role"):
    value: RoleHolding | None


class HostMoment(_Moment, tag="host"):
    value: str


class MessageMoment(_Moment, tag="message"):
    """Its time is when the message was sent."""

    kind: MessageKind
    sender: Party
    receiver: Party
    task: str
    size: Count
    preview: str | None
    reply_to: str | None
    job: bool
    receiver_offline: bool
    steps: Annotated[list[MessageStep], Meta(min_length=1)]
    # The Task and the name of each.
    attachments: Annotated[list[tuple[str, str]], Meta(max_length=limits.MAX_ATTACHMENTS)] = []


class RetractionMoment(_Moment, tag="retraction"):
    """The relay refused a message, and its sender was told so."""


ChangeMoment = AgentMoment | JobMoment | RoleMoment | HostMoment
Moment = ChangeMoment | MessageMoment | RetractionMoment
