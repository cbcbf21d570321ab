"""Running git."""

import os

from host_agent.access import errands
from host_agent.base.text import one_line
from shared.errors import LongwireError

# The daemon may have been started inside a git hook, whose variables name another repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


async def git(folder: str, *words: str) -> str:
    """Its output. If it fails, the error quotes it."""
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = await errands.run(("git", "-C", folder, *words), env)
    except FileNotFoundError:
        raise LongwireError("program_not_found", "Worktrees need git on this host. Install it.") from None
    if done.returncode:
        said = one_line((done.stderr or done.stdout).decode(errors="replace"))[:400]
        raise LongwireError("git_failed", f"git failed in {folder}: {said}")
    return os.fsdecode(done.stdout).encode(errors="replace").decode().rstrip("\n")


async def try_git(folder: str, *words: str) -> str | None:
    """None if it fails."""
    try:
        return await git(folder, *words)
    except LongwireError as error:
        if error.code != "git_failed":
            raise
        return None


async def listed_paths(folder: str, command: str, *words: str) -> list[str]:
    return (await git(folder, command, "-z", *words)).split("\0")[:-1]


async def has_commit(repository: str, revision: str) -> bool:
    return await try_git(repository, "cat-file", "-e", f"{revision}^{{commit}}") is not None


async def identity(folder: str) -> tuple[str, ...]:
    """Options that let a commit be made where nobody has told git their name."""
    if await try_git(folder, "var", "GIT_COMMITTER_IDENT"):
        return ()
    return "-c", "user.name=Longwire", "-c", "user.email=longwire@localhost"
