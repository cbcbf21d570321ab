"""Wiring for backups."""

from host_agent.core import Core
from host_agent.features.backup import commands
from host_agent.features.backup.handlers import BackupOperations
from host_agent.operations.binding import handle


def wire(core: Core) -> None:
    operations = BackupOperations(core.home, core.settings, core.account, core.database)
    core.dispatcher.add(handle(commands.BackUpHost, operations.backup))
