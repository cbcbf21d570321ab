"""The parts of the mail, joined up.

In `sending/`, a message goes from `post` to `outbox`, and on to the relay. In `receiving/`, it goes through
`intake`, `lanes`, `gate` and `deliverer`. A local one goes from `post` straight to `gate`. News of it comes
back through `receipts/`. Every step is recorded in the `ledger`.
"""

from functools import partial
from itertools import islice

from host_agent.access.modes import caution
from host_agent.access.party import THE_PERSON
from host_agent.access.policy import Policy
from host_agent.agents.parts import AgentParts
from host_agent.agents.registry import OwnCardChanged
from host_agent.base.background import BackgroundTasks
from host_agent.base.settings import SettingsFile
from host_agent.link.clone_guard import HomeChecked
from host_agent.link.parts import LinkParts
from host_agent.mail.after_gap import doubt_arrivals, doubt_unsettled
from host_agent.mail.ledger import Ledger
from host_agent.mail.receipts.incoming import IncomingReceipts
from host_agent.mail.receipts.outgoing import OutgoingReceipts
from host_agent.mail.receiving import dropped_prompts
from host_agent.mail.receiving.deliverer import Deliverer
from host_agent.mail.receiving.failed_turns import FailedTurns
from host_agent.mail.receiving.gate_queue import GateQueue
from host_agent.mail.receiving.intake import Intake
from host_agent.mail.receiving.loop_guard import LoopGuard
from host_agent.mail.receiving.mode_guard import Pairs
from host_agent.mail.receiving.prompts import PromptComposer
from host_agent.mail.receiving.sequencer import Sequencer
from host_agent.mail.receiving.snapshot_guard import SnapshotGuard
from host_agent.mail.receiving.stalls import StallWatch
from host_agent.mail.replies import follow_replies
from host_agent.mail.sending.mailer import Mailer
from host_agent.mail.sending.notices import Notices
from host_agent.mail.sending.outbox import Outbox
from host_agent.mail.sending.quotas import Quotas
from host_agent.mail.states import Happening
from host_agent.mail.waiters import Waiters
from host_agent.mail.waits.circuit_breaker import CircuitBreaker
from host_agent.mail.waits.outcomes import OutcomeWatch
from host_agent.mail.waits.standoffs import StandoffWatch
from host_agent.mail.withdrawals import Withdrawals

_PAGE = 200


class MailParts:
    def __init__(self, crew: AgentParts, network: LinkParts, policy: Policy, settings: SettingsFile) -> None:
        account, events = network.account, network.events
        self.ledger = ledger = Ledger(network.database, events)
        doubt_unsettled(ledger, network.database)
        self.waiters = Waiters()
        self.mailer = Mailer(ledger, crew.directory, account, network.link, Quotas(ledger.backlog, settings))
        self.snapshot_guard = SnapshotGuard(ledger, network.link.clone_guard)
        self.gate = GateQueue(ledger, self.snapshot_guard, self.waiters, crew.registry, crew.supervisor)
        self.outcomes = OutcomeWatch(ledger, self.gate, crew.directory, account, events)
        self.prompts = PromptComposer(ledger, account, crew.files.bodies_folder)
        self.prompts.remarks.append(lambda each: caution(each.sender, each.receiver, crew.directory))
        self.prompts.remarks.append(partial(dropped_prompts.remark, crew, ledger))
        self.deliverer = Deliverer(
            ledger,
            self.gate,
            self.prompts,
            crew.registry,
            crew.supervisor,
            crew.files,
            network.database,
        )
        self._stalls = StallWatch(ledger, self.gate, crew.registry, crew.supervisor, settings, events)
        self._failed_turns = FailedTurns(ledger, crew.registry, events)
        self._sequencer = Sequencer(ledger, crew.registry, policy)
        self._notices = Notices(ledger, self.mailer, self.waiters, crew.directory, network)
        self.withdrawals = Withdrawals(ledger, self._sequencer, crew.supervisor, account, events)
        outgoing = OutgoingReceipts(ledger, network)
        self.outbox = Outbox(ledger, network, on_claimed=outgoing.ask)
        incoming = IncomingReceipts(ledger, outgoing, self.withdrawals, account, network.incidents)
        Intake(ledger, self._sequencer, network, on_control=incoming.hear)
        doubt_arrivals(ledger, self._sequencer, network.database)
        follow_replies(ledger)
        self.pairs = Pairs(ledger, self.mailer, crew, network)
        self.loop_guard = LoopGuard(ledger, self.mailer, self.waiters, account, settings)
        self.standoffs = StandoffWatch(self.gate, crew.registry, crew.directory, events)
        self.breaker = CircuitBreaker(settings)
        events.listen(OwnCardChanged, lambda event: self.deliverer.nudge(event.agent))
        events.listen(HomeChecked, lambda _: self.deliverer.look_again())
        self.waiters.on_leave(self._waiter_left)

    def start(self, tasks: BackgroundTasks) -> None:
        self.gate.abandon_handovers()
        self.withdrawals.catch_up()
        self._failed_turns.catch_up()
        self._notices.catch_up()
        tasks.keep(self.deliverer.run, "the deliverer")
        tasks.keep(self._stalls.run, "looking for stalled mail")
        tasks.keep(self.outbox.expire_unattempted, "expiring messages")
        tasks.keep(self._sequencer.close_gaps, "ordering messages")

    def prune(self, keep: int) -> bool:
        """Whether there may be more to prune."""
        pruned = self.ledger.prune(keep)
        for message in pruned:
            self.prompts.remove_file(message)
        return bool(pruned)

    def expire_unread(self, before: int) -> bool:
        """The person never exits, so their inbox needs an end of its own. Whether there may be more."""
        oldest = islice(self.ledger.at_gate(THE_PERSON.address), _PAGE)
        unread = [each for each in oldest if each.deadline < before and not each.submission]
        with self.ledger.transaction():
            for message in unread:
                self.ledger.record(message.id, Happening.EXPIRED)
        return bool(unread)

    def _waiter_left(self, id: str) -> None:
        if message := self.ledger.get(id):
            self.deliverer.nudge(message.sender.id)
