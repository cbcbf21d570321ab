"""One look at a pull request."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import Struct

from host_agent.base.settings import SettingsFile
from host_agent.features.watches.credentials import site_of
from host_agent.features.watches.records import PullQuery
from host_agent.features.watches.results import PullReview, PullState, Sha
from shared import limits
from shared.errors import LongwireError

if TYPE_CHECKING:
    from host_agent.features.watches.api import GitHubApi

_NAME_LENGTH = 100


class _Head(Struct):
    sha: Sha


class _Pull(Struct):
    state: str
    head: _Head
    merged: bool = False


class _CheckRun(Struct):
    id: int
    name: str
    status: str
    conclusion: str | None = None


class _CheckRuns(Struct):
    check_runs: list[_CheckRun]


class _App(Struct):
    slug: str | None = None


class _Suite(Struct):
    status: str | None = None
    app: _App | None = None


class _Suites(Struct):
    check_suites: list[_Suite]


class _Status(Struct):
    context: str
    state: str


class _Statuses(Struct):
    """Its own `state` is left out, because that is `pending` for a commit with no statuses too."""

    statuses: list[_Status]


class _User(Struct):
    login: str


class _Review(Struct):
    id: int
    state: str
    body: str | None = None
    user: _User | None = None


class _Comment(Struct):
    path: str
    body: str
    line: int | None = None


class GitHub:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings
        self._api: GitHubApi | None = None

    async def look(self, query: PullQuery) -> PullState:
        api = await self._connect()
        site = site_of(api.settings.api)
        if query.site not in (None, site):
            raise LongwireError(
                "github_refused", f"That pull request is not on {site}, which this host's `github.api` names."
            )
        path = f"repos/{query.repository}/pulls/{query.number}"
        (pull,) = await api.pages(path, _Pull, paged=False)
        checks = [] if query.until == "review" else await _checks(api, query.repository, pull.head.sha)
        pages = [] if query.until == "checks" else await api.pages(f"{path}/reviews", list[_Review])
        reviews = [review for page in pages for review in page if review.state != "PENDING"]
        known = query.known_reviews
        new = [] if known is None else [review for review in reviews if review.id not in known]
        return PullState(
            site=site,
            state="merged" if pull.merged else "open" if pull.state == "open" else "closed",
            head=pull.head.sha,
            checks=checks,
            reviews=[review.id for review in reviews],
            new_reviews=[await _in_full(api, path, review) for review in new[-limits.QUOTED_REVIEWS :]],
            pause=max(api.settings.poll_millis, api.poll_interval),
        )

    async def _connect(self) -> "GitHubApi":
        # aiohttp is slow to load.
        module = await asyncio.to_thread(import_module, "host_agent.features.watches.api")
        settings = self._settings.load().github
        site_of(settings.api)  # it refuses an address that the token must not go to
        if self._api is None or self._api.settings != settings:
            self._api = module.GitHubApi(settings)
        return self._api


async def _checks(api: "GitHubApi", repository: str, head: str) -> list[tuple[str, str | None]]:
    commit = f"repos/{repository}/commits/{head}"
    runs = [run for page in await api.pages(f"{commit}/check-runs", _CheckRuns) for run in page.check_runs]
    # A workflow that starts again cancels its earlier run, which stays listed in a check suite of its own.
    latest = {run.name: run.id for run in sorted(runs, key=lambda run: run.id)}
    runs = [run for run in runs if run.conclusion != "cancelled" or run.id == latest[run.name]]
    statuses = [each for page in await api.pages(f"{commit}/status", _Statuses) for each in page.statuses]
    checks = [
        *((run.name, run.conclusion or "completed" if run.status == "completed" else None) for run in runs),
        *((each.context, None if each.state == "pending" else each.state) for each in statuses),
    ]
    if checks and all(outcome for _, outcome in checks) and await _has_jobs_to_come(api, commit):
        checks.append(("a workflow's later jobs", None))
    return sorted(((name[:_NAME_LENGTH], outcome) for name, outcome in checks), key=str)


async def _has_jobs_to_come(api: "GitHubApi", commit: str) -> bool:
    """A job that waits for another has no check run yet. Other apps' suites may stay queued for ever."""
    suites = [
        each for page in await api.pages(f"{commit}/check-suites", _Suites) for each in page.check_suites
    ]
    return any(each.app == _App("github-actions") and each.status != "completed" for each in suites)


async def _in_full(api: "GitHubApi", pull: str, review: _Review) -> PullReview:
    pages = await api.pages(f"{pull}/reviews/{review.id}/comments", list[_Comment])
    comments = (
        f"{each.path}{f':{each.line}' if each.line else ''}: {each.body}" for page in pages for each in page
    )
    text = "\n".join(filter(None, (review.body, *comments)))
    if (left_out := len(text) - limits.MAX_QUOTED_REVIEW) > 0:
        text = f"{text[: limits.MAX_QUOTED_REVIEW]}\n({left_out} more characters are on GitHub)"
    author = review.user.login if review.user else "a deleted account"
    return PullReview(author=author, state=review.state.lower(), text=text)
