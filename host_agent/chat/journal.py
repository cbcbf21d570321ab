"""How far the latest submission got. The daemon settles each before it makes another, so one is enough."""

import os

import msgspec

from host_agent.base.home import write_private
from host_agent.chat.control import Verdict
from host_agent.chat.plan import JOURNAL


def record(folder: str, submission: str, verdict: Verdict) -> None:
    write_private(os.path.join(folder, JOURNAL), msgspec.json.encode({submission: verdict}))


def verdict_of(folder: str, submission: str) -> Verdict | None:
    """None if the submission was never begun."""
    try:
        with open(os.path.join(folder, JOURNAL), "rb") as file:
            return msgspec.json.decode(file.read(), type=dict[str, Verdict]).get(submission)
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        return "unknown"
