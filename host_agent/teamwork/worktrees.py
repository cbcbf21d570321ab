"""A child's own checkout, and merging it back.

A worktree lies inside its repository, because the agents extend their trust in a folder to what is under it.
"""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from host_agent.agents.card import WORKTREES
from host_agent.teamwork.git import git, has_commit, identity, listed_paths, try_git
from host_agent.teamwork.records import Worktree
from shared.errors import LongwireError

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def lock(repository: str) -> asyncio.Lock:
    """Git fails, rather than waits, when two commands change one repository."""
    return _locks.setdefault(repository, asyncio.Lock())


async def repository_of(folder: str) -> str:
    """The top of the checkout that `folder` is in."""
    if top := os.path.isdir(folder) and await try_git(folder, "rev-parse", "--show-toplevel"):
        return top
    raise LongwireError(
        "not_a_repository",
        f"{folder} is not in a git repository. Run `git init` there, or leave out --worktree.",
    )


async def head_of(repository: str) -> str:
    if head := await try_git(repository, "rev-parse", "--verify", "-q", "HEAD"):
        return head
    raise LongwireError("not_a_repository", f"{repository} has no commit to branch from. Make one first.")


async def check_branch(repository: str, branch: str) -> None:
    if (
        branch.startswith("-")
        or await try_git(repository, "check-ref-format", f"refs/heads/{branch}") is None
    ):
        raise LongwireError("invalid_name", f"{branch[:60]!r} can't name a branch. Choose another --branch.")
    if await has_commit(repository, f"refs/heads/{branch}"):
        raise LongwireError(
            "branch_exists",
            f"{repository} already has the branch {branch}. Choose another --name or --branch.",
        )


async def plan(repository: str, name: str, branch: str, base: str) -> Worktree:
    await check_branch(repository, branch)
    # A worktree's own worktrees go beside it, so that removing it doesn't take them along.
    checkouts = await git(repository, "worktree", "list", "--porcelain")
    main = checkouts.partition("\n")[0].removeprefix("worktree ")
    path = os.path.join(main, WORKTREES, name)
    if os.path.lexists(path):
        raise LongwireError(
            "branch_exists", f"{path} exists. Choose another --name, or `git worktree remove` it."
        )
    return Worktree(repository, path, branch, base)


async def create(worktree: Worktree) -> None:
    repository = worktree.repository
    exclude = Path(repository, await git(repository, "rev-parse", "--git-path", "info/exclude"))
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+b") as file:
        file.seek(0)
        if f"/{WORKTREES}/".encode() not in file.read().splitlines():
            file.write(f"\n/{WORKTREES}/\n".encode())
    # By itself first: if that fails, the branch is someone else's, and is not to be cleaned up.
    await git(repository, "branch", worktree.branch, worktree.base)
    try:
        await git(repository, "worktree", "add", worktree.path, worktree.branch)
    except LongwireError:
        await remove(worktree)
        raise


async def remove(worktree: Worktree) -> None:
    """Only for one in which no work has been done."""
    await try_git(worktree.repository, "worktree", "remove", "--force", worktree.path)
    await try_git(worktree.repository, "update-ref", "-d", f"refs/heads/{worktree.branch}", worktree.base)
    with suppress(OSError):
        os.rmdir(folder := os.path.dirname(worktree.path))
        os.rmdir(os.path.dirname(folder))


async def gather(worktree: Worktree, author: str) -> str:
    """Commit what the child left uncommitted, as a sandboxed one must, and give the commit to merge."""
    if not os.path.isdir(worktree.path):
        return await git(worktree.repository, "rev-parse", "--verify", f"refs/heads/{worktree.branch}")
    if unmerged := await listed_paths(worktree.path, "diff", "--name-only", "--diff-filter=U"):
        raise _unfinished(worktree, f"an unresolved conflict in {', '.join(unmerged[:20])}. Resolve it")
    untracked = await listed_paths(worktree.path, "ls-files", "--others", "--exclude-standard")
    if nested := [path for path in untracked if path.endswith("/")]:
        raise _unfinished(worktree, f"a repository of its own in {nested[0]}. Ignore it or remove its .git")
    if await git(worktree.path, "status", "--porcelain"):
        await git(worktree.path, "add", "--all")
        await git(worktree.path, *await identity(worktree.path), "commit", "-m", f"Add the work of {author}")
    return await head_of(worktree.path)


async def name_commit(repository: str, commit: str, branch: str, *, may_advance: bool) -> str:
    """A branch whose tip is `commit`: `branch` if it can be, else a new one. No commit is ever dropped."""
    if may_advance:
        await try_git(repository, "fetch", ".", f"{commit}:refs/heads/{branch}")
    if await try_git(repository, "rev-parse", "--verify", "-q", f"refs/heads/{branch}") != commit:
        branch = f"{branch}-{commit[:8]}"
        await git(repository, "fetch", ".", f"{commit}:refs/heads/{branch}")
    return branch


async def merge(repository: str, commit: str, branch: str) -> list[str]:
    """The files in conflict. If there are any, the repository is left as it was."""
    changes = await git(repository, "status", "--porcelain", "--untracked-files=no")
    if changes or await has_commit(repository, "MERGE_HEAD"):
        raise LongwireError(
            "uncommitted_changes",
            f"{repository} has uncommitted changes. Commit or stash them, then merge again.",
        )
    # Git would overwrite an ignored file without a word.
    added = await listed_paths(
        repository, "diff", "--name-only", "--no-renames", "--diff-filter=A", f"HEAD...{commit}"
    )
    tracked = set(await listed_paths(repository, "ls-files"))
    if in_the_way := [
        path for path in added if path not in tracked and _is_file(os.path.join(repository, path))
    ]:
        raise LongwireError(
            "uncommitted_changes",
            f"Merging would overwrite {', '.join(in_the_way[:20])} in {repository}, which git doesn't track. "
            "Move that aside, then merge again.",
        )
    try:
        await git(
            repository, *await identity(repository), "merge", "--no-edit", "-m", f"Merge {branch}", commit
        )
    except LongwireError:
        conflicts = await listed_paths(repository, "diff", "--name-only", "--diff-filter=U")
        await try_git(repository, "merge", "--abort")
        if not conflicts:
            raise
        return conflicts
    return []


def _is_file(path: str) -> bool:
    return os.path.islink(path) or os.path.isfile(path)


def _unfinished(worktree: Worktree, what: str) -> LongwireError:
    return LongwireError(
        "uncommitted_changes", f"The child left {what} in {worktree.path}, then merge again."
    )
