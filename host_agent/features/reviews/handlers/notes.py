"""Adding, listing and resolving review notes, and reading the diffs that they are on."""

import asyncio
import hashlib

from host_agent.access.task_rights import TaskRights
from host_agent.features.artifacts.commands import ArtifactShow
from host_agent.features.reviews import diffs
from host_agent.features.reviews.commands import ReviewAdd, ReviewFiles, ReviewList, ReviewResolve
from host_agent.features.reviews.results import ParsedDiff, ReviewNoteView
from host_agent.features.reviews.store import ReviewStore
from host_agent.features.reviews.views import ReviewViews
from host_agent.operations.call import Answer, Call, Perform
from host_agent.operations.remote import Remote
from shared import limits
from shared.errors import LongwireError


class ReviewOperations:
    def __init__(
        self, store: ReviewStore, views: ReviewViews, rights: TaskRights, remote: Remote, perform: Perform
    ) -> None:
        self._store = store
        self._views = views
        self._rights = rights
        self._remote = remote
        self._perform = perform

    async def review_add(self, call: Call, args: ReviewAdd) -> Answer[ReviewNoteView]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        place = diffs.parse_place(args.place, old=args.old)
        if (args.artifact is None) == (not args.body):
            raise LongwireError(
                "usage", "Give one diff: with --artifact, as - for standard input, or with --file."
            )
        diff = _given(args.body) if args.artifact is None else await self._fetch(call, task, args.artifact)
        if args.seen is not None and not diff.sha256.startswith(args.seen):
            raise LongwireError(
                "stale_line", "The diff has changed since you read it, so no note was added. Read it again."
            )
        lines = await asyncio.to_thread(diffs.quote, diff.text, place)
        note = self._store.add(call.caller, task, args.text, place, lines, diff)
        return await self._remote.spread((await self._views.notes(call.caller, task, [note]))[0])

    async def review_files(self, call: Call, args: ReviewFiles) -> Answer[ParsedDiff]:
        diff = await self._fetch(call, args.task, args.artifact)
        return Answer({"sha256": diff.sha256, "files": await asyncio.to_thread(diffs.parse, diff.text)})

    async def review_list(self, call: Call, args: ReviewList) -> Answer[list[ReviewNoteView]]:
        task = await self._rights.synced_to_read(call.caller, args.task)
        hidden = {} if args.all else self._store.resolutions()
        notes = [note for note in self._store.of_task(task) if note.id not in hidden]
        return Answer(await self._views.notes(call.caller, task, notes))

    async def review_resolve(self, call: Call, args: ReviewResolve) -> Answer[list[ReviewNoteView]]:
        task = await self._rights.synced_to_write(call.caller, args.task)
        notes = self._store.find(task, args.notes)
        self._store.resolve(call.caller, notes, resolved=not args.reopen)
        return await self._remote.spread(await self._views.notes(call.caller, task, notes))

    async def _fetch(self, call: Call, task: str | None, artifact: str) -> diffs.Diff:
        wanted = ArtifactShow(name=artifact, task=task, bytes=limits.MAX_DIFF)
        shown = (await self._perform(call.caller, wanted)).result
        assert "waiting" not in shown  # it was not asked to wait
        if shown["size"] > limits.MAX_DIFF:
            raise diffs.too_large()
        return diffs.Diff(shown.get("text") or "", shown["sha256"], shown["name"])


def _given(body: bytes) -> diffs.Diff:
    if len(body) > limits.MAX_DIFF:
        raise diffs.too_large()
    return diffs.Diff(body.decode(errors="replace"), hashlib.sha256(body).hexdigest(), None)
