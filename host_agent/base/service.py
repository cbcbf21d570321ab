"""The daemon as a service of this user's: a systemd unit, or a launchd agent."""

import hashlib
import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from host_agent.base.home import Home, write_private
from host_agent.base.proxies import proxy_variables
from shared.errors import LongwireError

NOT_HERE = 78  # the exit status of a daemon whose home is another machine's
_PATIENCE = 30
# A service starts with next to nothing. These say where programs, settings and certificates are.
_KEPT = (
    "PATH",
    "SHELL",
    "LANG",
    "LC_ALL",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
)
_UNIT = """\
# Written by `longwire service install`. Make changes with `systemctl --user edit {name}`.
[Unit]
Description=Longwire daemon

[Service]
Type=exec
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=5
RestartPreventExitStatus={not_here}
# Agents are in this unit's control group, and outlive the daemon and each other.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""


class Service(ABC):
    manager: str
    name: str
    path: Path

    @property
    def is_installed(self) -> bool:
        return os.path.exists(self.path)

    @property
    def runs_this_installation(self) -> bool:
        try:
            return self._escape(os.path.dirname(sys.executable) + os.sep) in self.path.read_text(
                "utf-8", "replace"
            )
        except OSError:
            return False

    def write(self, command: list[str]) -> None:
        """The file is private, because a proxy's address may hold a password."""
        env = {name: os.environ[name] for name in _KEPT if os.environ.get(name)} | proxy_variables(os.environ)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_private(str(self.path), self._describe(command, env))
        except (OSError, ValueError) as error:
            raise LongwireError(
                "service_failed", f"Can't write {self.path}: {error}. Correct that, and try again."
            ) from None

    @abstractmethod
    def check_manager(self) -> None: ...

    @abstractmethod
    def enable(self) -> None:
        """Load the file anew, and have it start by itself from now on."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def to_outlast_logout(self) -> str | None:
        """What the person must do so that a logout doesn't end the agents, if anything."""

    @abstractmethod
    def _describe(self, command: list[str], env: dict[str, str]) -> bytes: ...

    @abstractmethod
    def _escape(self, text: str) -> str: ...


class Systemd(Service):
    manager = "systemd"

    def __init__(self, home: Home) -> None:
        self.name = f"longwire{_suffix(home)}.service"
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        self.path = Path(settings, "systemd/user", self.name)

    def check_manager(self) -> None:
        _require_manager("systemctl", "--user", "show", "--property=Version")

    def enable(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.name)

    def remove(self) -> None:
        _answer("systemctl", "--user", "disable", "--now", self.name)
        self.path.unlink(missing_ok=True)
        _answer("systemctl", "--user", "daemon-reload")

    def start(self) -> None:
        _run("systemctl", "--user", "start", self.name)

    def is_running(self) -> bool:
        return _answer("systemctl", "--user", "is-active", self.name) == "active"

    def to_outlast_logout(self) -> str | None:
        if _answer("loginctl", "show-user", str(os.getuid()), "--property=Linger") == "Linger=yes":
            return None
        return "Run `loginctl enable-linger`. That also starts the daemon at boot, and not only at login."

    def _describe(self, command: list[str], env: dict[str, str]) -> bytes:
        program, *args = (f'"{self._escape(word)}"' for word in command)
        return _UNIT.format(
            name=self.name,
            not_here=NOT_HERE,
            command=" ".join([program, *(arg.replace("$", "$$") for arg in args)]),
            environment="\n".join(f'Environment="{name}={self._escape(env[name])}"' for name in env),
        ).encode()

    def _escape(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1].replace("%", "%%")


class Launchd(Service):
    manager = "launchd"

    def __init__(self, home: Home) -> None:
        self.name = f"longwire.daemon{_suffix(home)}"
        self.path = Path(os.path.expanduser("~/Library/LaunchAgents"), f"{self.name}.plist")
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self.name}"

    def check_manager(self) -> None:
        _require_manager("launchctl", "print", self._domain)

    def enable(self) -> None:
        _answer("launchctl", "bootout", self._target)
        _run("launchctl", "bootstrap", self._domain, str(self.path))

    def remove(self) -> None:
        _answer("launchctl", "bootout", self._target)
        self.path.unlink(missing_ok=True)

    def start(self) -> None:
        _run("launchctl", "kickstart", self._target)

    def is_running(self) -> bool:
        return "\tpid = " in _answer("launchctl", "print", self._target)

    def to_outlast_logout(self) -> str | None:
        return "macOS has no lingering: lock the screen, and stay logged in."

    def _describe(self, command: list[str], env: dict[str, str]) -> bytes:
        import plistlib

        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": command,
                "EnvironmentVariables": env,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "AbandonProcessGroup": True,  # agents outlive the daemon
                "ProcessType": "Interactive",  # or they would be throttled
            }
        )

    def _escape(self, text: str) -> str:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def service_of(home: Home) -> Service:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)


def _suffix(home: Home) -> str:
    """Each home has a service of its own."""
    return "" if home.is_usual else f"-{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
        if done.returncode == 0:
            return done.stdout.decode(errors="replace").strip()
        why = done.stderr.decode(errors="replace").strip()[:300] or f"exit status {done.returncode}"
    except OSError as error:
        why = str(error.strerror)
    except subprocess.TimeoutExpired:
        why = "no answer"
    raise LongwireError("service_failed", f"`{' '.join(command)}` failed: {why.rstrip('.')}.")


def _answer(*command: str) -> str:
    """What the command prints, or nothing if it fails."""
    with suppress(LongwireError):
        return _run(*command)
    return ""


def _require_manager(*command: str) -> None:
    try:
        _run(*command)
    except LongwireError as error:
        raise LongwireError(
            "no_service_manager",
            f"No service manager of yours answers. {error.message} Log in as this user, not through su or "
            "sudo; in a container, have its supervisor run `longwire up --foreground`.",
        ) from None
