"""Put messages through faults on real processes, and check every promise. See docs/internals/testing.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from tests.campaign.campaign import Campaign
from tests.campaign.facts import Facts
from tests.campaign.faults import KINDS
from tests.campaign.judge.report import render, summarise
from tests.campaign.stage.world import World


def positive(text):
    if not 0 < (number := int(text)) < 10**9:
        raise ValueError
    return number


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/campaign", description=__doc__)
    add, kind = parser.add_argument, {"action": "append", "choices": KINDS, "metavar": "KIND", "default": []}
    add("--seed", type=int, default=1, help="decides the traffic and the faults, but not the timing")
    add("--messages", type=positive, default=10_000, metavar="N", help="at least this many (10000)")
    add("--faults", type=positive, default=200, metavar="N", help="this many, or one of each kind (200)")
    add("--only", **kind, help=f"only this fault, and others so named: {', '.join(KINDS)}")
    add("--without", **kind, help="leave this fault out")
    add("--rate", type=positive, default=40, metavar="N", help="new messages a second, at most (40)")
    add("--message-ttl", type=positive, default=20, metavar="SECONDS", help="a message's life (20)")
    add("--settle", type=positive, default=120, metavar="SECONDS", help="the longest wait at the end (120)")
    add("--sabotage", action="store_true", help="plant bugs in the daemons, and inject no faults")
    add("--folder", type=Path, help="a new folder to work in, which is kept")
    add("--json", action="store_true")
    add("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder and options.folder.exists() and not options.inside:
        parser.error(f"{options.folder} exists. Name a new folder.")
    wanted = [] if options.sabotage else dict.fromkeys(options.only or KINDS)
    options.kinds = [kind for kind in wanted if kind not in options.without]
    options.faults = max(options.faults, len(options.kinds)) if options.kinds else 0
    return options


def isolate(options):
    """Run again in namespaces that take every process, mount and device with them, however it ends."""
    unshare = ["setpriv", "--pdeathsig", "KILL", "unshare", "--fork", "--kill-child"]
    unshare += ["--net", "--mount", "--pid", "--mount-proc"]
    unshare += ["--map-root-user"] * (os.geteuid() != 0)
    if missing := [name for name in ("setpriv", "unshare", "nsenter", "ip") if not shutil.which(name)]:
        sys.exit(f"The campaign needs Linux and {', '.join(missing)}. Install util-linux and iproute2.")
    if not os.access("/dev/net/tun", os.W_OK):
        sys.exit("The campaign needs /dev/net/tun. Run `modprobe tun`, or give a container that device.")
    if subprocess.run([*unshare, "true"]).returncode:
        sys.exit("The campaign needs namespaces of its own. Run it as root, or allow user namespaces.")
    folder = (options.folder or Path(tempfile.mkdtemp(prefix="campaign-"))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    init = ["sh", "-c", '"$@"; exit $?', "sh"]  # reaps the orphans
    again = [sys.executable, "-m", "tests.campaign", *sys.argv[1:], "--inside", str(folder)]
    status = subprocess.run([*unshare, *init, *again]).returncode
    if status or options.folder:
        print(f"Its facts and logs are in {folder}", file=sys.stderr)
    else:
        shutil.rmtree(folder)
    return status


def run(options):
    began, facts = time.monotonic(), Facts(seed=options.seed, message_ttl=options.message_ttl)
    world = World(options.inside, facts, {"CAMPAIGN_SABOTAGE": "1"} if options.sabotage else None)
    Campaign(world, facts, options).run()
    (options.inside / "facts.json").write_bytes(msgspec.json.encode(facts))
    summary = summarise(facts, kinds=options.kinds, messages=options.messages, faults=options.faults)
    summary["seconds"] = round(time.monotonic() - began)
    print(json.dumps(summary) if options.json else render(summary))
    if not summary["passed"]:
        world.keep_disks()
    return int(not summary["passed"])


if __name__ == "__main__":
    options = parse_options()
    try:
        sys.exit(run(options) if options.inside else isolate(options))
    except KeyboardInterrupt:
        sys.exit(130)
