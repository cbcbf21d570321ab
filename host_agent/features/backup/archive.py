"""The backup file: an uncompressed zip of a manifest, the keys, the settings and the database."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from typing import Annotated

from msgspec import Meta, Struct

from host_agent.base.clock import now
from host_agent.base.home import Home
from host_agent.features.stored_rows import ROW_SHAPES
from host_agent.store.damage import Damaged, inspect, is_damage, open_to_read
from host_agent.upkeep.recovery.salvage import check_rows
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError

VERSION = 1
KEYS, SETTINGS, DATABASE = "keys.json", "config.toml", "longwire.db"
_MANIFEST = "longwire-backup.json"
_CHECK_PATIENCE = 600.0


class Manifest(Struct, frozen=True):
    version: int
    host: str
    created_at: Annotated[int, Meta(ge=0, le=2**45)]


class _Versioned(Struct):
    version: int


def write(home: Home, host: str, path: str) -> Manifest:
    """This blocks. The database is read in one transaction, so the daemon may go on writing."""
    manifest = Manifest(VERSION, host, now())
    try:
        with tempfile.TemporaryDirectory(prefix=".longwire-backup-", dir=os.path.dirname(path)) as folder:
            snapshot, draft = os.path.join(folder, DATABASE), os.path.join(folder, "draft")
            inspect(home.database, _CHECK_PATIENCE)
            # Otherwise `restore` would refuse the backup, when it is too late to make another.
            check_rows(home.database, ROW_SHAPES)
            with closing(open_to_read(home.database)) as database:
                database.execute("VACUUM INTO ?", (snapshot,))
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    archive.writestr(_MANIFEST, encode(manifest))
                    archive.write(home.keys, KEYS)
                    with suppress(FileNotFoundError):
                        archive.write(home.settings, SETTINGS)
                    os.chmod(snapshot, 0o600)
                    archive.write(snapshot, DATABASE)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path)
    except (OSError, sqlite3.Error) as error:
        if isinstance(error, sqlite3.Error) and is_damage(error):
            raise Damaged(home.database, str(error)) from None
        why = getattr(error, "strerror", None) or error
        raise LongwireError("backup_failed", f"Can't write {path}: {why}. Choose another place.") from None
    return manifest


def is_backup(path: str) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
    return False


def unpack(path: str, folder: str) -> Manifest:
    """Only the names that we know are ever used as paths. Raises `Malformed`, or `OSError` for `folder`."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            for name in (KEYS, DATABASE, *[SETTINGS] * (SETTINGS in archive.namelist())):
                # Nothing is compressed, so nothing can be larger than the file.
                member = _member(archive, name, os.path.getsize(path) if name == DATABASE else limits.MIB)
                made = os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
                with open(made, "wb") as file, archive.open(member) as content:
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(file.fileno())
    except (zipfile.BadZipFile, EOFError, ValueError, RuntimeError, OverflowError) as error:
        raise Malformed(f"it is not a whole backup file ({error})") from None
    return manifest


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    text = archive.read(_member(archive, _MANIFEST, limits.MIB))
    if (version := decode(text, _Versioned).version) != VERSION:
        raise Malformed(f"it has format {version}, and this release reads {VERSION}; upgrade Longwire")
    return decode(text, Manifest)


def _member(archive: zipfile.ZipFile, name: str, largest: int) -> zipfile.ZipInfo:
    found = [member for member in archive.infolist() if member.filename == name]
    if len(found) != 1:
        raise Malformed(f"it doesn't hold one {name}")
    member = found[0]
    if member.compress_type != zipfile.ZIP_STORED or member.file_size > largest or member.header_offset < 0:
        raise Malformed(f"its {name} is not as `longwire backup` writes it")
    return member
