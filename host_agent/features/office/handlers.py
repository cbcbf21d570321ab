"""`longwire office`, and the two operations that only its page needs."""

from urllib.parse import urlencode

from host_agent.agents.tasks import TaskStore
from host_agent.features.office.office import Office
from host_agent.link.account import HERE, Account
from host_agent.mail.ledger import Ledger
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared.errors import LongwireError
from shared.names import Id


class OfficeOperations:
    def __init__(
        self, office: Office, tasks: TaskStore, ledger: Ledger, remote: Remote, account: Account
    ) -> None:
        self._office = office
        self._tasks = tasks
        self._ledger = ledger
        self._remote = remote
        self._account = account

    async def office(
        self, call: Call, task: str | None, no_open: bool, read_only: bool, port: int | None, stop: bool
    ) -> Answer:
        links = self._office.links
        if stop:
            await self._office.stop()
            return Answer({"url": None, "token": None})
        if task is not None:
            await self._remote.sync()
            self._tasks.find(task)
        port = await self._office.open(port)
        token = links.token("read_only" if read_only else "full", port)
        origin = f"http://127.0.0.1:{port}"
        path = "/?" + urlencode({"token": token} | ({"task": task} if task else {}))
        result = {"url": origin + path, "token": token, "read_only": read_only}
        return Answer(result if no_open else result | {"entrance": f"{origin}/enter/{links.ticket_to(path)}"})

    async def dismiss(self, call: Call, id: str) -> Answer:
        self._office.dismissals.add(convert(id, Id, "A message's whole id"))
        return Answer({"id": id})

    async def message_text(self, call: Call, id: str, hosts: list[str]) -> Answer:
        """From this host, or else from the first of `hosts` that can give it."""
        if self._ledger.get(id):
            return Answer({"body": self._ledger.body(id).decode(errors="replace")})
        failure = LongwireError("unknown_message", "Its text is no longer kept. See `history.keep`.")
        for host in dict.fromkeys(map(self._account.find, hosts if call.caller.host == HERE else ())):
            try:
                if host != HERE:
                    return await self._remote.run(call, host, "message_text", {"id": id})
            except LongwireError as error:
                failure = error
        raise failure
