"""Wiring for browsers and devices."""

from host_agent.core import Core
from host_agent.features.devices.handlers import DeviceOperations
from host_agent.features.devices.local_devices import LocalDevices
from host_agent.features.devices.media import MediaFolder
from host_agent.features.notes.wiring import BoardParts


def wire(core: Core, notes: BoardParts) -> None:
    devices = LocalDevices(
        notes.items, notes.layout, core.task_rights, core.agents.tables, core.network, core.home
    )
    media = MediaFolder(core.home.path("devices", "media"))
    core.dispatcher.add(
        DeviceOperations(
            devices, media, notes.items, core.task_rights, notes.views, core.remote, core.reach, core.account
        )
    )
    core.lifetime.keep(devices.run, "devices")
    core.retention.add(media.prune)
