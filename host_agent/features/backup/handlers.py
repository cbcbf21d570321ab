"""The `backup` operation."""

import asyncio
import os

from host_agent.base.clock import rfc3339
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.features.backup import archive
from host_agent.features.backup.commands import BackUpHost
from host_agent.features.backup.results import BackupView
from host_agent.link.account import Account
from host_agent.operations.call import Answer, Call
from host_agent.store.damage import Damaged
from host_agent.store.database import Database
from shared.errors import LongwireError


class BackupOperations:
    def __init__(self, home: Home, settings: SettingsFile, account: Account, database: Database) -> None:
        self._home = home
        self._settings = settings
        self._account = account
        self._database = database

    async def backup(self, call: Call, args: BackUpHost) -> Answer[BackupView]:
        if not os.path.isabs(args.file):
            raise LongwireError("usage", "The backup's path must be absolute.")
        if os.path.lexists(args.file) and not (os.path.isfile(args.file) and archive.is_backup(args.file)):
            raise LongwireError(
                "backup_failed", f"{args.file} exists, and is not a backup. Choose another name."
            )
        self._settings.load()  # a backup with broken settings could not be restored
        try:
            manifest = await asyncio.to_thread(archive.write, self._home, self._account.name, args.file)
        except Damaged as damage:
            raise self._database.condemn(damage) from None
        return Answer(
            {
                "path": args.file,
                "host": manifest.host,
                "created_at": rfc3339(manifest.created_at),
                "size": os.path.getsize(args.file),
            },
            hint="It holds this host's secret keys and messages, unencrypted. Guard it like an SSH key.",
        )
