"""`task share`, `task join` and `task unshare`."""

import getpass
from contextlib import suppress

from host_agent.agents.card import DEFAULT_WORKSPACE
from host_agent.agents.parts import AgentParts
from host_agent.agents.shares import Share
from host_agent.base.clock import now, rfc3339
from host_agent.features.artifacts.records import cannot_go
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.sharing.commands import TaskJoin, TaskShare, TaskUnshare
from host_agent.features.sharing.results import EndedShares, OfferedShare, SharePreview
from host_agent.features.sharing.supervisor import ShareSupervisor
from host_agent.link.connection import Refused
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.link.retry import insist
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing, share_view
from host_agent.operations.results import TaskView
from shared import limits, wire
from shared.errors import LongwireError, not_allowed
from shared.keys import new_seed
from shared.names import abbreviates, check_name, tidy
from shared.sharing import ShareClaim, seal_claim, share_id
from shared.tokens import ShareToken, format_token, invalid_token, parse_token
from shared.urls import check_url, origin_of

_MAY = {
    "viewer": "see its agents, chats, events, notes and artifacts. Of yours, they see only your hosts' names",
    "editor": "see its agents, chats, events, notes and artifacts, and add your own, which they will see",
}
_FIRST_WORD = 3.0  # how long `join` waits for it


class SharingOperations:
    def __init__(
        self,
        supervisor: ShareSupervisor,
        crew: AgentParts,
        output: ArtifactStore,
        network: LinkParts,
        listing: Listing,
    ) -> None:
        self._supervisor = supervisor
        self._crew = crew
        self._output = output
        self._tasks = crew.tasks
        self._shares = crew.tasks.shares
        self._network = network
        self._account = network.account
        self._listing = listing

    async def task_share(self, call: Call, args: TaskShare) -> Answer[OfferedShare]:
        if not 0 < args.expires * 1000 <= limits.MAX_INVITE_TTL:
            days = limits.MAX_INVITE_TTL // limits.DAY
            raise LongwireError("invalid_duration", f"A token lasts up to {days} days. Try --expires 24h.")
        connection = await self._network.link.require()
        await self._tasks.sync()
        task, user = self._tasks.find(args.name), self._own_name(args.user)
        if owner := next(
            (each.user for each in self._shares.of_task(args.name) if each.their_role == "owner"), None
        ):
            raise not_allowed(
                f"The Task {args.name} is {owner}'s, so only {owner} can share it. Ask for a token."
            )
        self._check_room(args.name)
        assert self._account.enrollment
        token = ShareToken(
            url=self._account.enrollment.url,
            account=bytes.fromhex(self._account.roster.account),
            seed=new_seed(),
            task=args.name,
            role="editor" if args.role == "editor" else "viewer",
            user=user,
            expires=now() + int(args.expires * 1000),
        )
        await insist(connection, wire.Offer(share_id(token.seed), token.expires), wire.Offered)
        share = Share(
            id=share_id(token.seed),
            task=args.name,
            workspace=task.workspace,
            state="offered",
            role="owner",
            their_role=token.role,
            seed=token.seed,
            expires=token.expires,
            revocations=len(self._account.roster.revoked()),
            made_at=now(),
            time=now(),
        )
        self._shares.table.put(share)
        await self._crew.flush()
        warning = cannot_go(
            [each for each in self._output.all() if each.task == args.name and not user_of(each.host)]
        )
        hint = (
            f"It lets one person into {args.name} as {_with_article(token.role)}, "
            f"until {rfc3339(token.expires)[:16]} UTC. "
            "On a host of their own on this relay, they run `longwire task join -` and paste it. "
            "They can then read its notes, artifacts and chat agents' conversations, earlier ones too. "
        ) + warning
        made: OfferedShare = {
            **share_view(self._shares, share),
            "token": format_token(token),
            "warning": warning or None,
        }
        return Answer(made, hint=hint.strip())

    async def task_join(self, call: Call, args: TaskJoin) -> Answer[TaskView | SharePreview]:
        offer = await self._read(args.token)
        name, user = check_name(args.name or offer.task, "a Task"), self._own_name(args.user)
        workspace = check_name(args.workspace or DEFAULT_WORKSPACE, "a workspace")
        id, account = share_id(offer.seed), offer.account.hex()
        claim = seal_claim(offer.seed, ShareClaim(self._account.roster.account, user))
        owner = self._shares.name_for(account, offer.user)
        self._check_may_join(offer, name)
        await self._accept(offer, claim, only_asks=True)
        if args.preview:
            expires_at = rfc3339(offer.expires)
            return Answer({"task": offer.task, "user": owner, "role": offer.role, "expires_at": expires_at})
        again = f" That includes all that {name} has gained since it was last shared." * (
            name in self._tasks.all() and offer.role == "editor"
        )
        elsewhere = self._kept_elsewhere(offer, name)
        await call.confirm(
            f"{owner} (account {account[:8]}) invites you to the Task {offer.task} "
            f"as {_with_article(offer.role)}.\n"
            f"You will {_MAY[offer.role]}.{again}{elsewhere}\nJoin it as {user}, under the name {name}?",
            yes=args.yes,
        )
        self._check_may_join(offer, name)
        await self._accept(offer, claim, only_asks=False)
        self._check_may_join(offer, name)
        with self._network.database.transaction():
            task = self._tasks.all().get(name) or self._tasks.create(name, workspace)
            share = Share(
                id=id,
                task=name,
                workspace=task.workspace,
                state="waiting",
                role=offer.role,
                their_role="owner",
                account=account,
                user=owner,
                claim=claim,
                their_task=offer.task,
                made_at=now(),
                time=now(),
            )
            self._shares.table.put(share)
        await self._crew.flush()
        has_come = await self._network.events.until(
            lambda: (self._shares.get(id) or share).state != "waiting", id, timeout=_FIRST_WORD
        )
        hint = "" if has_come else f"It stays empty until one of {owner}'s hosts is online."
        return Answer(
            self._listing.task(call.caller, self._tasks.find(name)), hint=(hint + elsewhere).strip() or None
        )

    async def task_unshare(self, call: Call, args: TaskUnshare) -> Answer[EndedShares]:
        await self._tasks.sync()
        chosen = self._chosen(self._tasks.find(args.name).id, args.who)
        await self._supervisor.hear_last(chosen)
        with self._network.database.transaction():
            ended = [self._shares.withdraw(self._shares.get(share.id) or share) for share in chosen]
        await self._supervisor.settle([share.id for share in ended])
        await self._crew.flush()
        pending = [share.while_ending for share in ended if self._shares.is_pending(share.id)]
        result: EndedShares = {
            "task": args.name,
            "ended": [share_view(self._shares, each) for each in ended],
            "pending": bool(pending),
        }
        return Answer(result, hint=" ".join(pending) or None)

    def _chosen(self, task: str, who: str | None) -> list[Share]:
        if not (shares := self._shares.of_task(task) + self._shares.ending(task)):
            raise LongwireError("not_shared", f"The Task {task} is not shared. See `longwire task list`.")
        if who is None:
            return shares
        if shares[0].role != "owner":
            raise not_allowed(f"Only its owner chooses who is in {task}. To leave it, name nobody.")
        chosen = [each for each in shares if each.user == who]
        if chosen := chosen or [each for each in shares if abbreviates(who, each.id)]:
            return chosen
        raise LongwireError(
            "not_shared", f"The Task {task} is not shared with {who[:40]!r}. See `longwire task show {task}`."
        )

    async def _read(self, pasted: str) -> ShareToken:
        token = parse_token(pasted, "Ask for one from `longwire task share`.")
        if not isinstance(token, ShareToken):
            raise invalid_token("That token adds a host, and shares no Task. Give it to `longwire enroll`.")
        await self._network.link.require()
        if token.account.hex() == self._account.roster.account:
            raise invalid_token(
                "That token is your own, and all your hosts have that Task. Give it to someone else."
            )
        await self._tasks.sync()
        return token

    async def _accept(self, offer: ShareToken, claim: bytes, *, only_asks: bool) -> None:
        connection = await self._network.link.require()
        request = wire.Accept(offer.account.hex(), share_id(offer.seed), claim, only_asks)
        try:
            await insist(connection, request, wire.Ok)
        except Refused as refusal:
            if refusal.code != "unknown_share":
                raise
            # One relay can have several addresses, so it is asked first.
            if origin_of(url := check_url(offer.url)) != connection.origin:
                raise invalid_token(
                    f"That token is for the relay {url}, and this host is on another. "
                    "A Task can be shared only between accounts on one relay."
                ) from None
            if offer.expires <= now():
                raise invalid_token(
                    "That token has expired. Ask for a new one, from `longwire task share`."
                ) from None
            raise invalid_token(refusal.message) from None

    def _check_may_join(self, offer: ShareToken, name: str) -> None:
        """A Task that is here already would be handed over, so only one that came from them may be."""
        if self._shares.get(share_id(offer.seed)):
            raise invalid_token(
                "That token has already been used. Ask for a new one, from `longwire task share`."
            )
        theirs = self._earlier(offer)
        if joined := next((share for share in theirs if share.is_live), None):
            raise LongwireError(
                "already_joined",
                f"You are in that Task already, as {_with_article(joined.role)}. To use this token, "
                f"first leave with `longwire task unshare {joined.task}`.",
            )
        is_return = any(share.task == name for share in theirs) and not self._shares.of_task(name)
        if name in self._tasks.all() and not is_return:
            raise LongwireError(
                "name_taken",
                f"You have a Task named {name}, which stays your own. The token has not been used: "
                "run this again with --name NAME.",
            )
        self._check_room(name)

    def _earlier(self, offer: ShareToken) -> list[Share]:
        """The shares through which this account has joined that same Task."""
        same = ("owner", offer.account.hex(), offer.task)
        shares = self._shares.all().values()
        return [share for share in shares if (share.their_role, share.account, share.their_task) == same]

    def _kept_elsewhere(self, offer: ShareToken, name: str) -> str:
        """A note is in one Task only, so those kept from before can't come again."""
        if before := next((share.task for share in self._earlier(offer) if share.task != name), None):
            return (
                f" The notes that you have kept from it stay in {before}, and will be missing from {name}. "
                f"To have them all in one Task, join with --name {before}."
            )
        return ""

    def _check_room(self, task: str) -> None:
        if len(self._shares.of_task(task)) >= limits.MAX_COLLABORATORS:
            raise LongwireError(
                "too_many",
                f"A Task has at most {limits.MAX_COLLABORATORS} other people and open tokens. Unshare some.",
            )
        if sum(share.state != "ended" for share in self._shares.all().values()) >= limits.MAX_SHARES:
            raise LongwireError("too_many", f"An account has at most {limits.MAX_SHARES} shares. End some.")

    def _own_name(self, given: str | None) -> str:
        if given is not None:
            return check_name(given, "a person")
        with suppress(OSError, KeyError):
            return tidy(getpass.getuser()) or self._account.name
        return self._account.name


def _with_article(role: str) -> str:
    return f"{'a' if role == 'viewer' else 'an'} {role}"
