"""A finished job with a worktree, and what the tests of merging do to one."""

from pathlib import Path

from tests.support.projects import git
from tests.support.team import Child, wait_for_job


def finished_job(host, name="child", *, on=None):
    """Its worktree."""
    child = Child(on or host, name).delegate_from(host, "--worktree", *(("--host", on.name) if on else ()))
    child.finish()
    return Path(wait_for_job(host, child.job, status="done")["worktree"])


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def state_of(repository):
    """All that a refused or cancelled merge must leave alone."""
    looks = ("status --branch --porcelain", "for-each-ref", "worktree list", "diff HEAD")
    marks = [path for pattern in ("*.lock", "MERGE_*") for path in (repository / ".git").rglob(pattern)]
    return [git(repository, *look.split()) for look in looks], marks


def refused(host, *flags, job="child", exit=1):
    """The error, once it is clear that nothing has changed."""
    before = state_of(host.work)
    error = host.refusal("job", "merge", job, *flags, exit=exit)
    assert state_of(host.work) == before
    return error


def merged(host, *flags, job="child"):
    return host.json("job", "merge", job, *flags)["merge"]
