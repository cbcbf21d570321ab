"""From an agent's records to its running program."""

import asyncio
import os
import shutil
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from host_agent.agents import gate
from host_agent.agents.card import CHAT, DEFAULT_SIZE, Card
from host_agent.agents.channel_driver import ChannelDriver
from host_agent.agents.chat.copies import Copies
from host_agent.agents.chat.driver import ChatDriver
from host_agent.agents.chat.launch import agent_command, chat_of, plan_chat
from host_agent.agents.chat.transcript import copy_transcript
from host_agent.agents.delivery_way import NO_CHANNEL
from host_agent.agents.driver import Driver
from host_agent.agents.environment import agent_environment, command_path
from host_agent.agents.file_checks import FileChecks
from host_agent.agents.files import history_source
from host_agent.agents.known_kinds import KnownKinds
from host_agent.agents.launch_refusals import NOTHING, Refused, refusals
from host_agent.agents.registry import Registry
from host_agent.agents.terminal.driver import TerminalDriver
from host_agent.agents.terminal.launch import plan_launch
from host_agent.agents.wrapping_driver import OpenTerminal
from host_agent.base.home import Home, write_private
from host_agent.base.settings import SettingsFile
from host_agent.base.spec import AGENT, ANYONE
from host_agent.chat.control import Snapshot
from host_agent.features.catalog import operations
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.launch import Action, Launch, LaunchRequest
from host_agent.kinds.adapters import HISTORY_VARIABLES, adapter_of
from host_agent.store.arrears import Arrears
from shared.errors import LongwireError


class Launcher:
    def __init__(
        self,
        home: Home,
        settings: SettingsFile,
        registry: Registry,
        kinds: KnownKinds,
        copies: Copies,
        file_checks: FileChecks,
    ) -> None:
        self._home = home
        self._settings = settings
        self._registry = registry
        self._kinds = kinds
        self._copies = copies
        self._file_checks = file_checks
        self._arrears = Arrears("an agent's conversation")

    def plan(
        self, card: Card, action: Action, base_env: dict[str, str], refused: Refused = NOTHING
    ) -> tuple[Launch, dict[str, str]]:
        """The launch and its whole environment. It changes nothing, and refuses what could not start."""
        kind, setup = self._kinds.find(card.kind), self._registry.setup(card.id)
        settings = self._settings.load()
        if not os.path.isdir(card.cwd):
            raise LongwireError("no_such_folder", f"{card.cwd} is not a folder. Create it, or give --cwd.")
        env = agent_environment(self._home, base_env | setup.env | {"PWD": card.cwd}, card.id, setup.token)
        allowed = (
            [each for each in operations().values() if each.is_preapproved]
            if settings.agents.preapprove
            else []
        )
        wants_tools = settings.agents.mcp or kind.reply_by == "tool"
        no_channel = _why_no_channel(card, kind) or refused.get("channel")
        request = LaunchRequest(
            args=setup.args,
            model=card.model,
            effort=card.effort,
            mode=card.mode,
            session=setup.session,
            action=action,
            longwire=command_path(self._home),
            folder=self._home.agent_folder(card.id),
            bodies_folder=self._home.bodies_folder(card.id),
            tools=(
                *(name for name, each in operations().items() if each.who in (ANYONE, AGENT)),
                "sessions_send",
            ),
            preapproved_commands=(*(each.command for each in allowed), "prompt") if allowed else (),
            preapproved_tools=(*(each.name for each in allowed), "sessions_send") if allowed else (),
            mcp=wants_tools and "mcp" not in refused,
            channel_socket=None if no_channel else self._home.channel_socket(card.id),
            check_socket=None if "channel" in refused else self._home.check_socket,
            agent=card.id,
            env=env,
            cwd=card.cwd,
        )
        if card.interface == CHAT:
            launch = plan_chat(kind, request, self._home.chat_socket(card.id), setup.transcript_path)
            program, hint = agent_command(kind, setup.args)[0], chat_of(kind).install_hint
        else:
            launch = plan_launch(kind, request)
            program, hint = launch.argv[0], ""
        _check_program(program, hint or kind.install_hint, card.cwd, env["PATH"])
        launch = replace(launch, no_channel=no_channel or launch.no_channel, has_tools=request.mcp)
        return launch, env | launch.env

    async def launch(
        self, card: Card, action: Action, base_env: dict[str, str], on_change: Callable[[], None]
    ) -> Driver:
        """What its version or an organisation's policy refuses is left out, and it is started again."""
        refused = NOTHING
        while True:
            driver = await self._spawn(card, action, *self.plan(card, action, base_env, refused), on_change)
            more = await refusals(self._kind_on_screen(card), driver)
            if more.keys() <= refused.keys():
                return driver
            await driver.stop()
            refused = {**refused, **more}
            action = "resume" if action == "fork" else action  # the copy has been made

    async def _spawn(
        self, card: Card, action: Action, launch: Launch, env: dict[str, str], on_change: Callable[[], None]
    ) -> Driver:
        os.makedirs(self._home.bodies_folder(card.id), mode=0o700, exist_ok=True)
        for path, text in launch.files.items():
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            write_private(path, text.encode())
        for path, text in launch.additions.items():
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
        if card.interface == CHAT and action == "fork":
            await asyncio.to_thread(
                copy_transcript, self._registry.setup(card.id).transcript_path, launch.transcript_path
            )
        self._registry.change_setup(
            card.id,
            session=launch.session,
            transcript_path=launch.transcript_path,
            no_channel=launch.no_channel,
            has_tools=launch.has_tools,
            sandbox_command=launch.sandbox_command,
            checks_files=False,
            history_env={name: env[name] for name in HISTORY_VARIABLES if name in env},
        )
        spawn = partial(
            TerminalDriver.spawn,
            self._kind_on_screen(card),
            argv=[*launch.runner, *launch.argv],
            env=env,
            cwd=card.cwd,
            size=DEFAULT_SIZE,
            window=self._registry.setup(card.id).size if action == "new" else None,
            socket_path=self._home.holder_socket(card.id),
            folder=self._home.agent_folder(card.id),
            source=partial(history_source, self._registry, card),
            on_conversation=partial(self._follow, card.id),
        )
        return await self._drive(card, spawn, on_change, is_new=True)

    async def reconnect(self, card: Card, on_change: Callable[[], None]) -> Driver:
        reconnect = partial(
            TerminalDriver.reconnect,
            self._kind_on_screen(card),
            socket_path=self._home.holder_socket(card.id),
            folder=self._home.agent_folder(card.id),
            last_status=card.status,
            source=partial(history_source, self._registry, card),
            on_conversation=partial(self._follow, card.id),
        )
        return await self._drive(card, reconnect, on_change, is_new=False)

    def _kind_on_screen(self, card: Card) -> Kind:
        """A chat agent's terminal shows its console, which no kind's rules are about."""
        return Kind(name=card.kind) if card.interface == CHAT else self._kinds.of(card)

    async def _drive(
        self, card: Card, open_terminal: OpenTerminal, on_change: Callable[[], None], *, is_new: bool
    ) -> Driver:
        if adapter_of(self._kinds.of(card)).checks_files:
            self._file_checks.expect()
        if card.interface != CHAT:
            return await self._drive_terminal(card, open_terminal, on_change, is_new=is_new)
        return await ChatDriver.open(
            open_terminal,
            socket_path=self._home.chat_socket(card.id),
            folder=self._home.agent_folder(card.id),
            on_record=None if is_new else card,
            on_change=on_change,
            on_snapshot=partial(self._keep_up, card.id),
        )

    async def _drive_terminal(
        self, card: Card, open_terminal: OpenTerminal, on_change: Callable[[], None], *, is_new: bool
    ) -> Driver:
        channel = adapter_of(self._kinds.of(card)).channel
        if channel is None or self._registry.setup(card.id).no_channel:
            return await open_terminal(on_change=on_change)
        return await ChannelDriver.open(
            open_terminal,
            partial(channel, self._home.channel_socket(card.id)),
            on_record=None if is_new else gate.on_record(card.status, card.dialog),
            on_change=on_change,
            on_conversation=partial(self._follow, card.id),
        )

    def _follow(self, agent: str, session: str, transcript_path: str | None) -> None:
        self._arrears.write(self._record_conversation, agent, session, transcript_path)

    def _record_conversation(self, agent: str, session: str, transcript_path: str | None) -> None:
        if self._registry.get(agent):
            self._registry.change_setup(agent, session=session, transcript_path=transcript_path)

    def _keep_up(self, agent: str, snapshot: Snapshot) -> None:
        if snapshot.session and self._registry.get(agent):
            self._registry.change_setup(agent, session=snapshot.session)
        self._copies.grew(agent)


def _why_no_channel(card: Card, kind: Kind) -> str | None:
    if card.interface == CHAT or adapter_of(kind).channel is None:
        return NO_CHANNEL
    return None if kind.channel else f"`channel` is off under [kinds.{kind.name}] in config.toml"


def _check_program(program: str, install_hint: str, cwd: str, path: str) -> None:
    if not shutil.which(os.path.join(cwd, program) if os.sep in program else program, path=path):
        advice = f"Install it with `{install_hint}`" if install_hint else "Give its full path"
        raise LongwireError(
            "program_not_found", f"{program} is not a program on this host's PATH. {advice}, and try again."
        )
