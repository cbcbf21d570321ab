"""Wiring for the things that a team works on, one file each. `wire` builds one, and says what it adds."""

from host_agent.daemon.features import (
    artifacts,
    devices,
    notes,
    presence,
    reviews,
    routines,
    sharing,
    watches,
)

FEATURES = {
    "notes": notes.wire,
    "artifacts": artifacts.wire,
    "reviews": reviews.wire,
    "routines": routines.wire,
    "watches": watches.wire,
    "devices": devices.wire,
    "sharing": sharing.wire,
    "presence": presence.wire,
}
