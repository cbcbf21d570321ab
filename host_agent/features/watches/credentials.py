"""Where GitHub is, and the person's token for it. Both come only from this host's own setup."""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from urllib.parse import urlsplit

from host_agent.agents.environment import login_environment
from host_agent.base.background import within
from host_agent.base.settings import GithubSettings
from shared.errors import LongwireError
from shared.urls import is_loopback

_GH_PATIENCE = 15.0


def site_of(api: str) -> str:
    """The host name in the addresses of this API's pull requests. `gh` knows the site by it too."""
    is_address = re.fullmatch(r"https?://[a-z0-9.-]+(:[0-9]{1,5})?(/[\w-]+)*/?", api, re.ASCII)
    if not is_address or not (api.startswith("https:") or is_loopback(api)):
        raise LongwireError(
            "invalid_settings", "`github.api` must be an https address, such as https://api.github.com."
        )
    address = urlsplit(api)  # Enterprise Server's API is a path of the site, not an `api.` host
    return address.netloc if address.path.strip("/") else address.netloc.removeprefix("api.")


async def find_token(settings: GithubSettings) -> str:
    if settings.token_file:
        try:
            token = Path(settings.token_file).expanduser().read_text(errors="replace")
        except OSError as error:
            raise _no_token(f"`github.token_file` can't be read ({error.strerror})") from None
    else:
        # Not the daemon's own environment, which an agent's command may have given it.
        env, site = await login_environment(), site_of(settings.api)
        is_cloud = site == "github.com" or site.endswith(".ghe.com")
        names = (
            ("GH_TOKEN", "GITHUB_TOKEN") if is_cloud else ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        )
        token = next(filter(None, map(env.get, names)), None) or await _ask_gh(site, env)
    if not re.fullmatch(r"[!-~]{8,4096}", token := token.strip()):
        raise _no_token("This host has no GitHub token")
    return token


async def _ask_gh(site: str, env: dict[str, str]) -> str:
    with suppress(OSError):  # there is no `gh`, or it took too long
        process = await asyncio.create_subprocess_exec(
            *("gh", "auth", "token", "--hostname", site), stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=env
        )
        try:
            printed, _ = await within(process.communicate(), _GH_PATIENCE)
            return "" if process.returncode else os.fsdecode(printed)
        finally:
            if process.returncode is None:
                process.kill()
    return ""


def _no_token(why: str) -> LongwireError:
    return LongwireError(
        "github_refused",
        f"{why}. A person can run `gh auth login` here or set `github.token_file`; "
        "or give --via and a host that has a token.",
    )
