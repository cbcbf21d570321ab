"""Wiring for browsers and devices."""

from host_agent.board.devices.media import MediaFolder
from host_agent.board.devices.shelf import Shelf
from host_agent.daemon.parts import Feature, Parts
from host_agent.operations.board.devices import DeviceOperations
from host_agent.operations.board.views import BoardViews


def wire(parts: Parts) -> Feature:
    shelf = Shelf(parts.board, parts.crew.tables, parts.network, parts.home)
    media = MediaFolder(parts.home.path("devices", "media"))
    views = BoardViews(parts.board, parts.reach, parts.views)
    operations = DeviceOperations(shelf, media, parts.board, views, parts.remote, parts.reach, parts.account)
    return Feature([operations], run=shelf.run, prune=media.prune)
