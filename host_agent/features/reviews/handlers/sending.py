"""`review send`: handing review notes to an agent, as one message."""

from host_agent.access.targets import Targets
from host_agent.access.task_rights import TaskRights
from host_agent.features.reviews.commands import ReviewSend
from host_agent.features.reviews.deliveries import ReviewDeliveries
from host_agent.features.reviews.results import SentReview
from host_agent.features.reviews.views import ReviewViews
from host_agent.mail.sending.allowed_pairs import AllowedPairs
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from host_agent.operations.waits import Waits
from shared.status import MessageKind


class ReviewSendingOperations:
    def __init__(
        self,
        deliveries: ReviewDeliveries,
        views: ReviewViews,
        rights: TaskRights,
        targets: Targets,
        pairs: AllowedPairs,
        waits: Waits,
        remote: Remote,
    ) -> None:
        self._deliveries = deliveries
        self._views = views
        self._rights = rights
        self._targets = targets
        self._pairs = pairs
        self._waits = waits
        self._remote = remote

    async def review_send(self, call: Call, args: ReviewSend) -> Answer[SentReview]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        receiver = self._pairs.open_conversation(
            call.caller, await self._targets.resolve(args.target, call.caller)
        )
        outdated = await self._views.outdated(call.caller, task)
        notes = self._deliveries.to_send(task, args.note)
        kind = MessageKind.REQUEST if args.ask else MessageKind.NOTICE
        message = self._deliveries.send(call.caller, receiver, kind, notes, outdated)
        message = await self._waits.for_relay(call, message, is_new=True)
        await self._remote.flush()
        return Answer(self._views.sent(message, notes))
