"""Making the diff of a job's worktree."""

import os
import tempfile
from typing import IO

from host_agent.board.reviews.diffs import too_large
from host_agent.teamwork.git import git
from host_agent.teamwork.records import Worktree
from shared import limits
from shared.errors import LongwireError

# Whatever the repository's own settings say.
_DIFF = (
    *("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "diff"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"),
)


async def write_changes(worktree: Worktree, into: IO[bytes]) -> None:
    """All since its base, committed or not. Nothing in the repository is changed."""
    with tempfile.TemporaryDirectory() as folder:

        async def add(where: str, *words: str, check: bool = True) -> None:
            with open(part := os.path.join(folder, "part"), "w+b") as file:
                await git(where, "--no-optional-locks", *_DIFF, f"--output={part}", *words, check=check)
                into.write(file.read(limits.MAX_DIFF + 1))
            if into.tell() > limits.MAX_DIFF:
                raise too_large()

        if not os.path.isdir(worktree.path):
            await add(worktree.repository, worktree.base, f"refs/heads/{worktree.branch}", "--")
            return
        await add(worktree.path, worktree.base, "--")
        listed = await git(worktree.path, "ls-files", "-z", "--others", "--exclude-standard") or ""
        if len(untracked := listed.split("\0")[:-1]) > limits.MAX_UNTRACKED:
            raise LongwireError(
                "too_many",
                f"{worktree.path} has over {limits.MAX_UNTRACKED} untracked files. Add or ignore them.",
            )
        for path in untracked:
            await add(worktree.path, "--no-index", "--", os.devnull, path, check=False)  # 1 means they differ
