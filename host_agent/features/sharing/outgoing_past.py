"""The recent past of one Task, as another account is told it."""

from collections import deque

from msgspec.structs import replace

from host_agent.agents.card import Card
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.office.moments import AgentMoment, MessageMoment, Moment, RetractionMoment
from host_agent.features.sharing import records
from host_agent.features.sharing.records import UNNAMED
from shared import limits
from shared.payloads import PERSON

_REMEMBERED = 10_000  # messages, in case one is retracted


class OutgoingPast:
    def __init__(self, account_history: AccountHistory) -> None:
        self._account_history = account_history
        self.pages: deque[tuple[str, bytes]] = deque()  # each with its record's key
        self._size = 0
        self._place: int | None = None
        self._told: dict[str, None] = {}  # the agents and messages that the pages have named

    def read(self, shown: dict[str, Card]) -> bool:
        """Take in the next pages, and return whether there may be more."""
        start = self._account_history.recent_start() if self._place is None else self._place
        pages, self._place = self._account_history.pages_after(
            start, lambda moment: self._bare_moment(moment, shown)
        )
        for number, page in enumerate(pages):
            self.pages.append((f"{records.PAST}:{self._place}:{number}", page))
            self._size += len(page) + records.OVERHEAD
        while self._size > limits.SHARED_PAST_BYTES:
            self._size -= len(self.pages.popleft()[1]) + records.OVERHEAD
        return self._place != start

    def _bare_moment(self, moment: Moment, shown: dict[str, Card]) -> Moment | None:
        if isinstance(moment, AgentMoment) and moment.value and moment.id in shown:
            figure = records.bare_figure(moment.value, UNNAMED)
            moment = replace(
                moment, value=replace(figure, parent=figure.parent if figure.parent in shown else None)
            )
        elif isinstance(moment, MessageMoment):
            agents = {moment.sender.id, moment.receiver.id} - {PERSON}
            if not agents or not agents <= shown.keys():
                return None
            moment = records.bare_message(moment, UNNAMED)
        else:
            is_an_end = isinstance(moment, RetractionMoment) or (
                isinstance(moment, AgentMoment) and not moment.value
            )
            return moment if is_an_end and moment.id in self._told else None
        self._told[moment.id] = None
        if len(self._told) > _REMEMBERED:
            del self._told[next(iter(self._told))]
        return moment
