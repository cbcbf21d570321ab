"""The child's side of a job: its row, what the child and the parent say of it, and removing its child."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from types import NoneType
from weakref import WeakValueDictionary

from host_agent.agents.lifecycle import Lifecycle
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.records import Work
from host_agent.features.jobs.states import CHILDS_ROW, PARENTS_WORD, Happening, JobStatus, Word, transition
from host_agent.features.jobs.store import WorkStore
from host_agent.features.jobs.worktrees import worktrees
from host_agent.features.jobs.worktrees.worktrees import RepositoryLocks
from host_agent.link.permissions import HostPermissions
from host_agent.store.follow_ups import FollowUp, FollowUps
from shared.errors import LongwireError

HEED_PARENTS = FollowUp("heed_parents", NoneType, "end the jobs that their parents have ended")
REMOVE_CHILD = FollowUp("remove_child", str, "remove the child of a job that never got its brief")


class ChildSide:
    def __init__(
        self,
        store: WorkStore,
        jobs: JobDirectory,
        lifecycle: Lifecycle,
        permissions: HostPermissions,
        repositories: RepositoryLocks,
        follow_ups: FollowUps,
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._lifecycle = lifecycle
        self._permissions = permissions
        self._repositories = repositories
        self._follow_ups = follow_ups
        self._launches: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def launching(self, work: Work) -> AsyncIterator[None]:
        """Make the worktree and the row of a child that the block launches.

        A removal waits for the block, or it would find no child yet and leave one behind.
        """
        if work.worktree:
            async with self._repositories.of(work.worktree.repository):
                await worktrees.create(work.worktree)
        async with self._launches.setdefault(work.id, asyncio.Lock()):
            self._store.add(work)
            yield

    def declare(self, work: Work, result: str, *, is_done: bool) -> None:
        """The child has run `job done` or `job fail`. A job is done only once its child's turn has ended."""
        self._store.set_result(work.id, result, None if is_done else Happening.FELL_SHORT, declared=True)

    async def dismiss(self, id: str) -> None:
        """Abandon a job that will get no brief, and wait for the first try at removing its child."""
        self._follow_ups.write_from_memory("that a job was abandoned", self._abandon, id)
        await self._follow_ups.until_tried(REMOVE_CHILD, id)

    def unheeded(self) -> list[tuple[Work, Word]]:
        """The jobs that a parent has ended and that go on here, if its host may control this one."""
        return [
            (work, word)
            for work in self._store.own()
            if (job := self._jobs.job_of(work)) and (word := PARENTS_WORD.get(job.status))
            if transition(CHILDS_ROW, work.status, word)
            and self._permissions.lets(work.parent_host, "control")
        ]

    def heed_parents(self, _: None) -> None:
        for work, word in self.unheeded():
            self._store.record(work.id, word, waiting_for=None)

    async def remove_child(self, id: str) -> None:
        async with self._launches.setdefault(id, asyncio.Lock()):
            work = self._store.get(id)
        if work is None or work.status is not JobStatus.ABANDONED:
            return
        with suppress(LongwireError):  # the child may be gone already
            await self._lifecycle.delete(work.child)
        if work.worktree:
            async with self._repositories.of(work.worktree.repository):
                await worktrees.remove(work.worktree)
        self._store.remove(id)

    def prune(self, before: int) -> None:
        for work in self._store.own():
            if work.created_at < before and not work.status.is_open and not self._jobs.job_of(work):
                self._store.remove(work.id)

    def _abandon(self, id: str) -> None:
        if self._store.get(id):
            self._store.record(id, Word.NO_BRIEF_COMING)
