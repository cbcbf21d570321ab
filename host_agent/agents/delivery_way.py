"""Which way an agent's messages take, and why, for a person to read."""

from typing import Literal

from host_agent.agents.card import Card, Setup
from host_agent.agents.channel_driver import ChannelDriver
from host_agent.agents.chat.driver import ChatDriver
from host_agent.agents.driver import Driver
from host_agent.base.checks import Check, ok, warning
from host_agent.kind_support.kind import Kind
from host_agent.kinds.adapters import adapter_of

Way = Literal["channel", "typing"]

NO_CHANNEL = "its kind has no channel"
_NO_HANDSHAKE = (
    "its channel has made no handshake; an older version, a policy, safe mode or a setting such as "
    "disableAllHooks keeps it from loading"
)


def way_of(kind: Kind, driver: Driver, setup: Setup) -> tuple[Way, str]:
    if isinstance(driver, ChatDriver):
        return "channel", "it speaks the Agent Client Protocol"
    if not isinstance(driver, ChannelDriver):
        return "typing", (adapter_of(kind).channel and setup.no_channel) or NO_CHANNEL
    if driver.statement is None:
        return "typing", _NO_HANDSHAKE
    if driver.statement.closed:
        return "typing", driver.statement.closed
    return "channel", "it has made the handshake"


def check_way(card: Card, kind: Kind, driver: Driver, setup: Setup) -> Check:
    name, (way, why) = f"way to {card.label}", way_of(kind, driver, setup)
    if way == "channel" or why == NO_CHANNEL:
        return ok(name, f"{way}: {why}")
    fix = f"Typing works, but waits behind a draft. If you can lift the cause, stop and resume {card.label}."
    return warning(name, f"typing: {why}", fix)
