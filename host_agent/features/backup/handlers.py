"""The `backup` operation."""

import asyncio
import os

from host_agent.base.clock import rfc3339
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.features.backup import archive
from host_agent.link.parts import LinkParts
from host_agent.operations.call import Answer, Call
from host_agent.store.damage import Damaged
from shared.errors import LongwireError


class BackupOperations:
    def __init__(self, home: Home, network: LinkParts, settings: SettingsFile) -> None:
        self._settings = settings
        self._home = home
        self._account = network.account
        self._database = network.database

    async def backup(self, call: Call, file: str) -> Answer:
        if not os.path.isabs(file):
            raise LongwireError("usage", "The backup's path must be absolute.")
        if os.path.lexists(file) and not (os.path.isfile(file) and archive.is_backup(file)):
            raise LongwireError("backup_failed", f"{file} exists, and is not a backup. Choose another name.")
        self._settings.load()  # broken ones could not be restored
        try:
            manifest = await asyncio.to_thread(archive.write, self._home, self._account.name, file)
        except Damaged as damage:
            raise self._database.condemn(damage) from None
        result = {"path": file, "host": manifest.host, "created_at": rfc3339(manifest.created_at)}
        return Answer(
            result | {"size": os.path.getsize(file)},
            hint="It holds this host's secret keys and messages, unencrypted. Guard it like an SSH key.",
        )
