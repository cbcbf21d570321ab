"""`longwire office`, and the two operations that only its page needs."""

from urllib.parse import urlencode

from host_agent.agents.tasks import TaskStore
from host_agent.features.office.commands import DismissMessage, MessageText, OpenOffice
from host_agent.features.office.dismissals import Dismissals
from host_agent.features.office.links import LinkTokens
from host_agent.features.office.office import Office
from host_agent.features.office.results import DismissedMessage, MessageBody, OfficeLink
from host_agent.link.account import HERE, Account
from host_agent.mail.ledger import Ledger
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared.errors import LongwireError
from shared.names import Id


class OfficeOperations:
    def __init__(
        self,
        office: Office,
        links: LinkTokens,
        dismissals: Dismissals,
        tasks: TaskStore,
        ledger: Ledger,
        remote: Remote,
        account: Account,
    ) -> None:
        self._office = office
        self._links = links
        self._dismissals = dismissals
        self._tasks = tasks
        self._ledger = ledger
        self._remote = remote
        self._account = account

    async def open_office(self, call: Call, args: OpenOffice) -> Answer[OfficeLink]:
        if args.stop:
            await self._office.stop()
            return Answer({"url": None, "token": None})
        if args.task is not None:
            await self._remote.sync()
            self._tasks.find(args.task)
        port = await self._office.open(args.port)
        token = self._links.token("read_only" if args.read_only else "full", port)
        origin = f"http://127.0.0.1:{port}"
        path = "/?" + urlencode({"token": token} | ({"task": args.task} if args.task else {}))
        link = OfficeLink(url=origin + path, token=token, read_only=args.read_only)
        if not args.no_open:
            link["entrance"] = f"{origin}/enter/{self._links.ticket_to(path)}"
        return Answer(link)

    async def dismiss(self, call: Call, args: DismissMessage) -> Answer[DismissedMessage]:
        self._dismissals.add(convert(args.id, Id, "A message's whole id"))
        return Answer({"id": args.id})

    async def message_text(self, call: Call, args: MessageText) -> Answer[MessageBody]:
        """The body comes from this host, or else from the first of `hosts` that can give it."""
        if self._ledger.get(args.id):
            return Answer({"body": self._ledger.body(args.id).decode(errors="replace")})
        failure = LongwireError("unknown_message", "Its text is no longer kept. See `history.keep`.")
        for host in dict.fromkeys(map(self._account.find, args.hosts if call.caller.host == HERE else ())):
            try:
                if host != HERE:
                    return await self._remote.forward(call, host, MessageText(id=args.id))
            except LongwireError as error:
                failure = error
        raise failure
