"""`config.toml`, read into a typed record."""

import difflib
import os
import re
import tomllib
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from host_agent.base.text import decode_text
from shared.durations import parse_duration
from shared.errors import LongwireError

_Count = Annotated[int, Meta(ge=0)]
HostAccess = Literal["none", "read", "control"]


def _millis(duration: str | int) -> int:
    return int(parse_duration(str(duration)) * 1000)


class AgentSettings(Struct, frozen=True):
    preapprove: bool = True  # let agents run Longwire's messaging and reading operations unasked
    mcp: bool = True  # give agents the MCP server at launch
    now: bool = False  # treat every message to a new agent as sent with --now
    keys: Literal["none", "interrupt", "type", "approve"] = "interrupt"  # what agents may press
    may_start: bool = True
    folders: list[str] = []  # where agents may start agents; empty means anywhere
    max_mode: Literal["read-only", "ask", "edit", "full"] = "full"  # the widest that an agent may give
    other_workspaces: bool = True
    may_end_others: bool = False  # whether an agent may stop, archive or delete what it didn't start
    may_delete_others: bool = False  # whether an agent may delete notes and the like that it didn't create
    max_running: _Count = 256


class HistorySettings(Struct, frozen=True):
    keep: str | int = "30d"
    keep_agents: str | int = "90d"  # after they exit, unless they are archived
    max_mib: _Count = 2048

    @property
    def keep_agents_millis(self) -> int:
        return _millis(self.keep_agents)

    @property
    def keep_millis(self) -> int:
        return _millis(self.keep)


class LimitSettings(Struct, frozen=True):
    waiting_messages: _Count = 10_000  # from one sender to one receiver
    waiting_mib: _Count = 512
    daily_messages: _Count = 100_000  # from one agent
    daily_mib: _Count = 2048


class JobSettings(Struct, frozen=True):
    continue_after_limit: bool = False
    retry_after: str | int = "30m"  # when the agent doesn't say when its limit ends

    @property
    def retry_millis(self) -> int:
        return max(_millis(self.retry_after), 1000)


class RunawaySettings(Struct, frozen=True):
    max_steps: _Count = 200
    timeouts: _Count = 3
    cooldown: str | int = "1m"

    @property
    def cooldown_millis(self) -> int:
        return _millis(self.cooldown)


class RoleSettings(Struct, frozen=True):
    enabled: bool = True


class OfficeSettings(Struct, frozen=True):
    layout: Literal["building", "campus"] = "building"
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    origins: list[str] = []  # of proxies in front of it
    inline_images: bool = True


class GithubSettings(Struct, frozen=True):
    api: str = "https://api.github.com"  # the only address that is given the token
    token_file: str = ""
    poll: str | int = "1m"

    @property
    def poll_millis(self) -> int:
        return max(_millis(self.poll), 100)


class Settings(Struct, frozen=True):
    version: Literal[1] = 1
    agents: AgentSettings = field(default_factory=AgentSettings)
    history: HistorySettings = HistorySettings()
    limits: LimitSettings = LimitSettings()
    jobs: JobSettings = JobSettings()
    runaway: RunawaySettings = RunawaySettings()
    roles: RoleSettings = RoleSettings()
    office: OfficeSettings = field(default_factory=OfficeSettings)
    github: GithubSettings = GithubSettings()
    notify_command: str | list[str] = ""
    hosts: dict[str, HostAccess] = field(default_factory=dict)  # by name, or "*"
    projects: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, dict[str, Any]] = field(default_factory=dict)


class SettingsFile:
    """Follows edits to the file. While it is broken, `current` stays as it last was."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp: tuple[int, int] | None = None
        self._settings = Settings()

    def load(self) -> Settings:
        """The file as it is now, or `invalid_settings`."""
        try:
            found = os.stat(self.path)
            if self._stamp != (stamp := (found.st_mtime_ns, found.st_size)):
                with open(self.path, "rb") as file:
                    self._settings = parse_settings(file.read())
                self._stamp = stamp
        except FileNotFoundError:
            self._settings, self._stamp = Settings(), None
        except OSError as error:
            raise self.invalid(f"it can't be read ({error.strerror})") from None
        except (ValueError, LongwireError) as error:
            raise self.invalid(str(error)) from None
        return self._settings

    @property
    def current(self) -> Settings:
        try:
            return self.load()
        except LongwireError:
            return self._settings

    def invalid(self, why: str) -> LongwireError:
        return LongwireError("invalid_settings", f"{self.path}: {why.rstrip('.')}. Correct it and try again.")


def parse_settings(data: bytes) -> Settings:
    try:
        text = decode_text(data)
    except ValueError:
        raise ValueError("it is not UTF-8, or UTF-16 with a BOM") from None
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    _refuse_unknown_keys(table, Settings, text)
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None
    history = settings.history
    for duration in (history.keep, history.keep_agents, settings.jobs.retry_after, settings.runaway.cooldown):
        _millis(duration)
    _millis(settings.github.poll)
    for folder in (*settings.projects.values(), *settings.agents.folders):
        if not folder.startswith(("/", "~")):
            raise ValueError(f"the folder {folder!r} must start with / or ~")
    for origin in settings.office.origins:
        if not re.fullmatch(r"https?://[a-z0-9.-]+(:\d{1,5})?", origin):
            raise ValueError(f"the origin {origin!r} must look like https://laptop.example.net, with no path")
    return settings


def _refuse_unknown_keys(table: dict[str, Any], shape: type[Struct], text: str, prefix: str = "") -> None:
    known = {entry.name: entry.type for entry in msgspec.structs.fields(shape)}
    for key, value in table.items():
        if key not in known:
            mention = re.search(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}(?![\w-])", text, re.MULTILINE)
            line = text.count("\n", 0, mention.start()) + 1 if mention else 1
            near = difflib.get_close_matches(key, known, 1)
            hint = f"the nearest is {prefix}{near[0]}" if near else f"here there are {', '.join(known)}"
            raise ValueError(f"line {line}: {prefix}{key} is not a setting; {hint}")
        if isinstance(value, dict) and isinstance(known[key], msgspec.StructMeta):
            _refuse_unknown_keys(value, known[key], text, f"{prefix}{key}.")
