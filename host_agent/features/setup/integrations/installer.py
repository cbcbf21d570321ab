"""Putting our entries into a program's settings file, and taking them out so that it is as it was."""

import codecs
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from msgspec import Struct

from host_agent.base.home import Home
from host_agent.features.setup.integrations.files import replace_file
from host_agent.features.setup.integrations.records import recall, remember
from host_agent.features.setup.results import IntegrationState, IntegrationView
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.setting_up import Integration
from host_agent.kind_support.settings_document import Document, Place
from shared.errors import LongwireError

_RECORD = "integration"
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BOM = "\ufeff"


class _Before(Struct, frozen=True):
    """What an uninstall can't tell from the file. Never a copy of it: settings hold secrets."""

    had_folder: bool = True
    had_file: bool = True
    blank_file: str | None = None
    blanks: dict[str, str] = {}  # the empty objects and arrays that were there, as they were written


class Installer:
    def __init__(
        self, home: Home, entries: Integration, env: Mapping[str, str], events: Sequence[str]
    ) -> None:
        self._home = home
        self._entries = entries
        self._events = events
        self._containers = entries.containers(events)
        self._path = entries.path(env)
        self._is_found = bool(
            os.path.isdir(self._path.parent) or shutil.which(entries.program, path=env.get("PATH"))
        )

    @classmethod
    def for_kind(cls, home: Home, entries: Integration, kind: Kind) -> "Installer":
        return cls(home, entries, {**os.environ, **kind.env}, list(kind.events))

    def status(self) -> IntegrationView:
        with self._refusing():
            text, encoding = self._read()
            settings = self._parse(text)
        state: IntegrationState = (
            "incomplete" if self._entries.missing(settings, self._events) else "installed"
        )
        if not any(self._entries.ours(settings)):
            state = "not_installed" if self._is_found else "not_found"
        notes = list(self._entries.obstacles(settings))
        if state == "incomplete":
            notes.append("`longwire integration install` brings it up to date.")
        if text.startswith(_BOM) or encoding != "utf-8":
            notes.append(
                f"{self._entries.title} can't read this file until you save it as UTF-8 with no BOM."
            )
        return IntegrationView(
            kind=self._entries.program, state=state, path=str(self._path), note=" ".join(notes) or None
        )

    def install(self, *, even_if_not_found: bool) -> IntegrationView:
        with self._refusing():
            text, encoding = self._read()
            settings = self._parse(text)
            if self._entries.missing(settings, self._events) and (self._is_found or even_if_not_found):
                if not any(self._entries.ours(settings)):
                    self._remember(self._survey(text, settings))
                while place := next(self._entries.ours(settings), None):
                    settings.remove(place)
                for entry in self._entries.missing(settings, self._events):
                    settings.add(*entry)
                self._write(settings.text, text, encoding)
        return self.status()

    def uninstall(self) -> IntegrationView:
        with self._refusing():
            text, encoding = self._read()
            settings = self._parse(text)
            if any(self._entries.ours(settings)):
                before = recall(self._home, _RECORD, dict[str, _Before]).get(str(self._path), _Before())
                self._take_out(settings, before)
                is_blank = settings.text.strip() == "{}"
                if is_blank and not before.had_file:
                    self._delete(before)
                elif is_blank and before.blank_file is not None:
                    self._write(before.blank_file, text, encoding)
                else:
                    self._write(settings.text, text, encoding)
            self._remember(None)
        return self.status()

    def _survey(self, text: str, settings: Document) -> _Before:
        return _Before(
            had_folder=self._path.parent.exists(),
            had_file=self._path.exists(),
            blank_file=None if _content(text).strip() else _content(text),
            blanks={_name(at): blank for at in self._containers if (blank := settings.blank_at(at))},
        )

    def _take_out(self, settings: Document, before: _Before) -> None:
        touched: set[Place] = set()
        while place := next(self._entries.ours(settings), None):
            settings.remove(place)
            touched.update(place[:length] for length in range(len(place)))
        for place in sorted(touched, key=len, reverse=True):
            if not settings.blank_at(place):
                continue
            if _name(place) in before.blanks or not place:
                settings.rewrite(place, before.blanks.get(_name(place), "{}"))
            else:
                settings.remove(place)

    def _read(self) -> tuple[str, str]:
        """The text, with its byte order mark, and its encoding."""
        data = self._path.read_bytes() if self._path.exists() else b""
        encoding = _ENCODINGS.get(data[:2], "utf-8")
        return data.decode(encoding), encoding

    def _parse(self, text: str) -> Document:
        settings = Document(_content(text) if _content(text).strip() else "{}\n")
        for place, shape in self._containers.items():
            if settings.has(place) and not isinstance(settings.get(place), shape):
                wanted = "an array" if shape is list else "an object"
                raise self._refusal(f"{_name(place) or 'the whole'} must be {wanted}")
        return settings

    def _write(self, text: str, old_text: str, encoding: str) -> None:
        replace_file(self._path, ((_BOM if old_text.startswith(_BOM) else "") + text).encode(encoding))

    def _delete(self, before: _Before) -> None:
        self._path.resolve().unlink()
        if not before.had_folder:
            with suppress(OSError):  # the program has used it since
                self._path.parent.rmdir()

    def _remember(self, before: _Before | None) -> None:
        record = recall(self._home, _RECORD, dict[str, _Before]) | {str(self._path): before}
        remember(self._home, _RECORD, {path: each for path, each in record.items() if each})

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self._refusal("it must be saved as UTF-8") from None
        except json.JSONDecodeError as error:
            raise self._refusal(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
        except (RecursionError, ValueError):
            raise self._refusal("it has a value that is too deep or too long") from None
        except OSError as error:
            raise self._refusal(str(error.strerror)) from None

    def _refusal(self, why: str) -> LongwireError:
        return LongwireError(
            "invalid_settings", f"Can't use {self._path} ({why}), so it is unchanged. Fix that and try again."
        )


def _content(text: str) -> str:
    return text.removeprefix(_BOM)


def _name(place: Place) -> str:
    return ".".join(map(str, place))
