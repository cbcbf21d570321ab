"""Rewrites the generated files. It won't record a change that breaks the public surface, unless told to."""

import argparse
import sys

from generators import files

_HOW_TO_BREAK = (
    "Keep the old beside the new. Or, if users gain enough by it, give them an upgrade step in CHANGELOG.md "
    "and run this with --breaking."
)


def main() -> None:
    parser = argparse.ArgumentParser(prog=files.COMMAND, description=__doc__)
    parser.add_argument("--only", choices=files.PARTS, help="write only these")
    parser.add_argument("--breaking", action="store_true", help="record a break of the public surface")
    options = parser.parse_args()
    parts = [options.only] if options.only else list(files.PARTS)
    if "surface" in parts and not options.breaking and (faults := files.breaks()):
        sys.exit(
            "\n  ".join(["Nothing was written, since this breaks the public surface:", *faults])
            + f"\n{_HOW_TO_BREAK}"
        )
    for part in parts:
        for path, text in files.PARTS[part]().items():
            path.write_text(text)


if __name__ == "__main__":
    main()
