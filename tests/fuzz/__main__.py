"""Runs fuzz targets under atheris. `scripts/fuzz` installs it, and starts this."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from tests.fuzz.target import swap_value, targets

WORK = Path(".tools/fuzz")


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description="Fuzz Longwire's parsers.")
    parser.add_argument("target", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        return fuzz(options.target[0], options.seconds)
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    if unknown := set(options.target) - targets().keys():
        parser.error(f"there is no target {min(unknown)!r}. Choose from: {', '.join(targets())}")
    return not all([report(name, options.seconds) for name in options.target or targets()])  # noqa: C419


def report(name, seconds):
    """Whether it found nothing. libFuzzer ends its process, so each target gets its own."""
    (WORK / name).mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "tests.fuzz", "--here", name, "--seconds", str(seconds)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    (log := WORK / f"{name}.log").write_text(done.stdout)
    runs = re.search(r"number_of_executed_units: (\d+)", done.stdout)
    verdict = f"FAILED: see {log}" if done.returncode else "ok"
    print(f"{name:16} {int(runs[1]) if runs else 0:>10,} runs  {verdict}", flush=True)
    return done.returncode == 0


def fuzz(name, seconds):
    import atheris

    with atheris.instrument_imports(include=["host_agent", "shared", "tomllib", "urllib"]):
        chosen = targets()[name]
    for number, seed in enumerate(chosen.seeds()):
        (WORK / name / f"seed-{number}").write_bytes(seed)

    def mutate(data, longest, seed):
        chance = random.Random(seed)
        return swap_value(data, chance)[:longest] if chance.random() < 0.4 else atheris.Mutate(data, longest)

    flags = {
        "max_total_time": seconds,
        "max_len": chosen.longest,
        "len_control": 0,
        "timeout": 10,
        "print_final_stats": 1,
        "artifact_prefix": f"{WORK / name}-",
    }
    words = [name, str(WORK / name), *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(words, chosen.check, custom_mutator=mutate)
    atheris.Fuzz()


sys.exit(main())
