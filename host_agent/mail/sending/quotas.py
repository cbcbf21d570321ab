"""How much one sender may leave waiting, and send in a day. None can use up another's share."""

from collections import Counter

from host_agent.access.party import LONGWIRE, Party
from host_agent.base.clock import now
from host_agent.base.settings import SettingsFile
from host_agent.mail.backlog import SenderBacklog
from shared import limits
from shared.errors import LongwireError

_STUCK_RECEIVERS = 4  # a sender may leave waiting, in all, this many times what it may for one receiver


class Quotas:
    def __init__(self, backlog: SenderBacklog, settings: SettingsFile) -> None:
        self._backlog = backlog
        self._settings = settings
        self._day = 0
        self._sent: Counter[str] = Counter()
        self._sent_bytes: Counter[str] = Counter()

    def check(self, sender: Party, receiver: Party, size: int) -> None:
        """Longwire's own notices are never refused: each follows from something that was counted."""
        if sender != LONGWIRE:
            self._check_waiting(sender, receiver, size)
            if not sender.is_person:
                self._check_today(sender.id, size)

    def spend(self, sender: Party, receiver: Party, size: int) -> None:
        self.check(sender, receiver, size)
        if sender != LONGWIRE and not sender.is_person:
            self._sent[sender.id] += 1
            self._sent_bytes[sender.id] += size

    def _check_waiting(self, sender: Party, receiver: Party, size: int) -> None:
        most = self._settings.current.limits
        for to, whom, share in ((receiver.address, receiver.label, 1), (None, "others", _STUCK_RECEIVERS)):
            count, total = self._backlog.messages[sender.address, to], self._backlog.bytes[sender.address, to]
            if count >= share * most.waiting_messages or total + size > share * most.waiting_mib * limits.MIB:
                raise LongwireError(
                    "mailbox_full",
                    f"Your messages that wait for {whom} ({count}, of {total // limits.MIB} MiB) are all "
                    "that this host holds, so nothing was queued. Send again once they have been delivered; "
                    "`longwire message ID` says what one waits for, and `longwire cancel ID` drops it.",
                )

    def _check_today(self, agent: str, size: int) -> None:
        if (day := now() // limits.DAY) != self._day:
            self._day, self._sent, self._sent_bytes = day, Counter(), Counter()
        most = self._settings.current.limits
        if (
            self._sent[agent] >= most.daily_messages
            or self._sent_bytes[agent] + size > most.daily_mib * limits.MIB
        ):
            raise LongwireError(
                "too_many",
                f"You have sent all that an agent may in a day ({most.daily_messages} messages, or "
                f"{most.daily_mib} MiB), so nothing was queued. Stop sending; a person can raise "
                "limits.daily_messages and limits.daily_mib in the settings.",
            )
