"""Forgetting old messages, a page at a time. Each method returns whether there may be more to do."""

from itertools import islice

from host_agent.access.party import THE_PERSON
from host_agent.mail.ledger import Ledger
from host_agent.mail.receiving.prompts import PromptComposer
from host_agent.mail.states import OwnStep

_PAGE = 200


class MailPruner:
    def __init__(self, ledger: Ledger, prompts: PromptComposer) -> None:
        self._ledger = ledger
        self._prompts = prompts

    def prune(self, keep: int) -> bool:
        pruned = self._ledger.prune(keep)
        for message in pruned:
            self._prompts.remove_file(message)
        return bool(pruned)

    def expire_unread(self, before: int) -> bool:
        """An agent's messages end when it is gone. The person never is, so theirs end by age."""
        oldest = islice(self._ledger.at_gate(THE_PERSON.address), _PAGE)
        unread = [each for each in oldest if each.deadline < before and not each.submission]
        with self._ledger.transaction():
            for message in unread:
                self._ledger.record(message.id, OwnStep.EXPIRED)
        return bool(unread)
