"""Wiring for backups."""

from host_agent.core import Core
from host_agent.features.backup.handlers import BackupOperations


def wire(core: Core) -> None:
    core.dispatcher.add(BackupOperations(core.home, core.network, core.settings))
