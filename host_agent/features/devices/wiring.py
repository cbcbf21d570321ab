"""Wiring for browsers and devices."""

from host_agent.core import Core
from host_agent.features.devices.handlers import DeviceOperations
from host_agent.features.devices.media import MediaFolder
from host_agent.features.devices.shelf import Shelf
from host_agent.features.notes.board import Board
from host_agent.features.notes.views import BoardViews


def wire(core: Core, board: Board) -> None:
    shelf = Shelf(board, core.agents.tables, core.network, core.home)
    media = MediaFolder(core.home.path("devices", "media"))
    views = BoardViews(board, core.reach, core.views)
    core.dispatcher.add(DeviceOperations(shelf, media, board, views, core.remote, core.reach, core.account))
    core.lifetime.keep(shelf.run, "devices")
    core.retention.add(media.prune)
