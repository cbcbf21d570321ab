"""Wiring for shared Tasks."""

from host_agent.daemon.parts import Feature, Parts
from host_agent.sharing.contents import Uploads
from host_agent.sharing.exchange import Means
from host_agent.sharing.keeper import Keeper
from host_agent.sharing.operations import SharingOperations


def wire(parts: Parts) -> Feature:
    network, crew = parts.network, parts.crew
    uploads = Uploads(parts.output, network, lambda: keeper.stir())
    means = Means(
        crew, parts.board.items, parts.reach, parts.office.chronicle, uploads, parts.downloads, network
    )
    keeper: Keeper = Keeper(means, parts.board, parts.output)
    operations = SharingOperations(
        keeper,
        crew,
        parts.output,
        network,
        lambda call, name: parts.listing.task(call.caller, crew.tasks.find(name)),
    )
    return Feature((operations,), run=keeper.run, prune=keeper.prune)
