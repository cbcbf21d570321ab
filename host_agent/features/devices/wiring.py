"""Wiring for browsers and devices."""

from host_agent.core import Core
from host_agent.features.devices.handlers import DeviceOperations
from host_agent.features.devices.local_devices import REMOVE_DEVICE, LocalDevices
from host_agent.features.devices.media import MediaFolder
from host_agent.features.notes.wiring import BoardParts


def wire(core: Core, notes: BoardParts) -> None:
    devices = LocalDevices(
        notes.items, notes.layout, core.task_rights, core.agents.tables, core.database, core.home
    )
    media = MediaFolder(core.home.path("devices", "media"))
    core.dispatcher.add(
        DeviceOperations(
            devices, media, notes.items, core.task_rights, notes.views, core.remote, core.reach, core.account
        )
    )
    core.follow_ups.handle_async(REMOVE_DEVICE, devices.remove)
    core.follow_ups.after(
        notes.items.changes,
        REMOVE_DEVICE,
        lambda change: change.id,
        when=lambda change: devices.is_removed(change.id),
    )
    core.lifetime.keep(devices.tend_servers, "devices")
    core.retention.add(media.prune)
