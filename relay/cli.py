"""The `longwire-relay` command: its flags, its output and its exit status."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple, NoReturn

import uvloop

from relay import commands, settings
from relay.logs import start_logging
from shared.errors import LongwireError
from shared.tokens import format_token
from shared.urls import check_url

_FAILED = 1
_USAGE = 64
_INTERRUPTED = 130


class _Flag(NamedTuple):
    value: str | None  # None for a switch
    parse: Callable[[str], Any]
    default: str | None
    help: str


_FLAGS = {
    "listen": _Flag("HOST:PORT", settings.parse_listen, settings.DEFAULT_LISTEN, "where to listen"),
    "redis": _Flag("URL", settings.parse_redis, None, "the Redis to use, instead of a private one"),
    "data": _Flag(
        "DIR",
        settings.parse_data,
        settings.default_data(),
        "holds the relay's secret and its private Redis",
    ),
    "public-url": _Flag("URL", check_url, None, "the URL that hosts dial, such as wss://relay.example.com"),
    "message-ttl": _Flag(
        "DURATION", settings.parse_message_ttl, "24h", "how long a message waits for its host"
    ),
    "open-signup": _Flag(None, settings.parse_switch, "false", "give anyone a token at GET /signup"),
    "trusted-proxies": _Flag(
        "NETWORKS", settings.parse_networks, "127.0.0.0/8,::1", "whose X-Forwarded-For to believe, or none"
    ),
    "log-level": _Flag("LEVEL", settings.parse_level, "info", "info, warning or error"),
    "expires": _Flag("DURATION", settings.parse_ticket_ttl, "24h", "how long the token lasts"),
}


def main(argv: list[str]) -> int:
    as_json = "--json" in argv
    try:
        options = _parser().parse_args(argv)
        _resolve(options)
    except LongwireError as error:
        return _fail(error, as_json, _USAGE)
    try:
        options.run(options)
    except LongwireError as error:
        return _fail(error, as_json, _FAILED)
    except OSError as error:
        return _fail(LongwireError("system_error", f"The system refused: {error}."), as_json, _FAILED)
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _serve(options: argparse.Namespace) -> None:
    from relay.server import serve  # aiohttp is slow to import, and only this command needs it

    def announce(listen: settings.Listen, url: str) -> None:
        text = f"The relay is listening on {listen}, as {url}. `longwire-relay invite` prints a first token."
        _show(options, {"listen": str(listen), "url": url}, text)

    start_logging(options.log_level)
    chosen = settings.Settings(
        listen=options.listen,
        redis=options.redis,
        data=options.data,
        public_url=options.public_url,
        message_ttl=options.message_ttl,
        open_signup=options.open_signup,
        trusted_proxies=options.trusted_proxies,
    )
    uvloop.run(serve(chosen, announce))


def _invite(options: argparse.Namespace) -> None:
    token = uvloop.run(commands.invite(options.data, options.redis, options.public_url, options.expires))
    text = format_token(token)
    _show(options, {"token": text}, text)
    if not options.json:
        print(f"It creates one account on {token.url}. Use it with `longwire enroll TOKEN`.", file=sys.stderr)


def _rotate_epoch(options: argparse.Namespace) -> None:
    accounts = uvloop.run(commands.rotate_epochs(options.data, options.redis))
    _show(options, {"accounts": accounts}, f"Accounts that begin a new epoch: {accounts}.")


_COMMANDS = {
    "serve": (
        _serve,
        "run the relay",
        "listen redis data public-url message-ttl open-signup trusted-proxies log-level",
    ),
    "invite": (_invite, "print a token that creates one account", "redis data public-url expires"),
    "rotate-epoch": (
        _rotate_epoch,
        "tell hosts that Redis lost writes: run it after a restore",
        "redis data",
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise settings.usage(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _parser() -> _Parser:
    parser = _Parser(prog="longwire-relay", description="Carries sealed messages between Longwire hosts.")
    parser.add_argument("--version", action="version", version=f"longwire-relay {version('longwire')}")
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (run, summary, flags) in _COMMANDS.items():
        epilog = "Each flag has a variable: LONGWIRE_RELAY_REDIS for --redis, and so on."
        command = subparsers.add_parser(name, help=summary, description=summary, epilog=epilog)
        command.set_defaults(run=run)
        command.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON value"
        )
        for flag in flags.split():
            value, _, default, explanation = _FLAGS[flag]
            if value is None:
                command.add_argument(f"--{flag}", action="store_const", const="true", help=explanation)
            else:
                explanation += f" (default: {default.replace('%', '%%')})" if default else ""
                command.add_argument(f"--{flag}", metavar=value, help=explanation)
    return parser


def _resolve(options: argparse.Namespace) -> None:
    """Replace each flag's text with its value: from the flag, else its variable, else the default."""
    for flag, (_, parse, default, _) in _FLAGS.items():
        name = flag.replace("-", "_")
        if name not in options:
            continue
        source, text = f"--{flag}", getattr(options, name)
        if text is None:
            source = f"LONGWIRE_RELAY_{name.upper()}"
            text = os.environ.get(source) or default
        try:
            setattr(options, name, None if text is None else parse(text))
        except LongwireError as error:
            raise LongwireError(error.code, f"{source}: {error.message}") from None


def _show(options: argparse.Namespace, value: object, text: str) -> None:
    print(json.dumps(value) if options.json else text, flush=True)


def _fail(error: LongwireError, as_json: bool, status: int) -> int:
    if as_json:
        print(json.dumps(error.as_json()))
    else:
        print(error.message, file=sys.stderr)
    return status
