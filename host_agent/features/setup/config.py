"""`longwire config`."""

import json
import os

from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.base.spelling import did_you_mean
from host_agent.cli_support import output
from host_agent.cli_support.calling import show_own
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.setup.commands import ShowConfig
from host_agent.features.setup.results import SettingView
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError


def run_config(invocation: Invocation[ShowConfig]) -> int:
    file, wanted = SettingsFile(Home().settings), invocation.args.name
    load_kinds(file.load().kinds)
    settings = file.listing()
    chosen = [each for each in settings if wanted is None or f"{each.name}.".startswith(f"{wanted}.")]
    if wanted is not None and not chosen:
        names = [name for each in settings for name in (each.name, each.name.partition(".")[0])]
        hint = did_you_mean(wanted, names, "`longwire config` lists them.")
        raise LongwireError("unknown_setting", f"There is no setting {wanted[:40]!r}. {hint}")
    rows = [
        [
            each.name,
            f"line {each.line}" if each.line else "default",
            json.dumps(each.value, ensure_ascii=False),
        ]
        for each in chosen
    ]
    show_own(
        invocation,
        [
            SettingView(name=each.name, value=each.value, source=each.source, line=each.line, file=file.path)
            for each in chosen
        ],
        output.table("SETTING SOURCE VALUE", rows, spare="SOURCE"),
        f"To change one, {'edit' if os.path.exists(file.path) else 'create'} {file.path}",
    )
    return 0


RUNNERS = (runs(ShowConfig, run_config),)
