"""Backing this host up, and restoring it."""

import os
from functools import partial

from host_agent.base.autostart import stop_daemon
from host_agent.base.home import Home
from host_agent.cli_support import output
from host_agent.cli_support.calling import call, require_person, show_own
from host_agent.cli_support.inputs import absolute
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.backup.commands import BackUpHost, RestoreHost

_AFTER_RESTORE = (
    "Run `longwire up`. Messages that were under way in the backup will not be typed or sent again, and "
    "later ones are forgotten here. Never start the copy that the backup was made from again."
)


def run_backup(invocation: Invocation[BackUpHost]) -> int:
    invocation.args.file = os.path.normpath(absolute(invocation.args.file))
    return call(invocation, lambda backup: f"Backed up {backup['host']} to {backup['path']}.")


def run_restore(invocation: Invocation[RestoreHost]) -> int:
    from host_agent.features.backup.restore import restore

    require_person("restore a host")
    home, args = Home(), invocation.args
    done = restore(home, args.file, set_aside=args.set_aside, take_over=partial(_take_over, home))
    kept = f" What this home held is in {done['set_aside']}." if done["set_aside"] else ""
    text = f"Restored {done['host']} as it was at {output.moment(done['created_at'])} UTC.{kept}"
    show_own(invocation, done, text, _AFTER_RESTORE)
    return 0


def _take_over(home: Home) -> None:
    from host_agent.base.lock import take_lock

    stop_daemon(home)
    take_lock(home, in_use=False)


RUNNERS = (
    runs(BackUpHost, run_backup),
    runs(RestoreHost, run_restore),
)
