"""Measures Longwire beside its baselines, in one run, and says which targets are met.

A row is a module in rows/. Its `measure(folder, quick)` gets an empty folder, and yields `Result`s.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

ROWS = sorted(path.stem for path in Path(__file__).with_name("rows").glob("[!_]*.py"))


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default all of: {', '.join(ROWS)}")
    parser.add_argument("--quick", action="store_true", help="take few samples, for tuning")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each result")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}. Choose from: {', '.join(ROWS)}")
    for name in [name for name in os.environ if name.startswith("LONGWIRE_")]:
        del os.environ[name]  # an agent of the person's own Longwire may be running this
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {sys.version.split()[0]}", file=sys.stderr)
    broken = [row for row in options.rows or ROWS if not run(row, options)]
    if broken:
        sys.exit(f"Could not measure: {', '.join(broken)}")


def run(row, options):
    """Whether it could be measured. A missed target is a result, not a failure."""
    try:
        with tempfile.TemporaryDirectory(prefix="lw-") as folder:
            for result in import_module(f"tests.benchmarks.rows.{row}").measure(Path(folder), options.quick):
                as_json = {"row": row} | result.as_json()
                print(json.dumps(as_json) if options.json else describe(row, result), flush=True)
    except Exception:
        traceback.print_exc()
        return False
    return True


def describe(row, result):
    ratio = "" if result.ratio is None else f" = {result.ratio:.2f}×"
    lines = [
        f"{row}: {result.what}",
        f"{figure(result.measured, result.unit)} beside {figure(result.baseline, result.unit)} "
        f"({result.beside}){ratio}",
        result.target and f"{'met' if result.met else 'MISSED'}: {result.target.words}",
        result.note,
    ]
    return "\n    ".join(filter(None, lines))


def figure(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


if __name__ == "__main__":
    main()
