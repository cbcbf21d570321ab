"""Running git."""

import asyncio
import os
from subprocess import DEVNULL, PIPE

from host_agent.base.text import one_line
from shared.errors import LongwireError


async def git(folder: str, *words: str, check: bool = True) -> str | None:
    """Its output. If it fails: None, or with `check` an error that quotes it."""
    # The daemon may have been started inside a git hook, whose variables name another repository.
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    try:
        process = await asyncio.create_subprocess_exec(
            "git",
            "-C",
            folder,
            *words,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            env=env,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise LongwireError("program_not_found", "Worktrees need git on this host. Install it.") from None
    out, err = await process.communicate()
    if process.returncode == 0:
        return os.fsdecode(out).encode(errors="replace").decode().rstrip("\n")
    if check:
        said = one_line((err or out).decode(errors="replace"))[:400]
        raise LongwireError("git_failed", f"git failed in {folder}: {said}")
    return None


async def has_commit(repository: str, revision: str) -> bool:
    return await git(repository, "cat-file", "-e", f"{revision}^{{commit}}", check=False) is not None


async def identity(folder: str) -> tuple[str, ...]:
    """Options that let a commit be made where nobody has told git their name."""
    if await git(folder, "var", "GIT_COMMITTER_IDENT", check=False):
        return ()
    return "-c", "user.name=Longwire", "-c", "user.email=longwire@localhost"
