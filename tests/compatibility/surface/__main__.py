"""Adds what is new to `surface.txt`, and rewrites docs/reference/. It never takes a promise out."""

import sys
import tempfile
from pathlib import Path

from tests.compatibility.surface import declared, promises, reference, shapes
from tests.compatibility.surface.tour import take_tour


def main():
    frozen = promises.read(promises.SNAPSHOT.read_text())
    with tempfile.TemporaryDirectory() as folder:
        now = declared.whole() | shapes.printed(take_tour(Path(folder)))
    if faults := promises.broken(frozen, now):
        sys.exit("\n  ".join(["Nothing was written, because this breaks the public surface:", *faults]))
    if new := promises.added(frozen, now):
        frozen = promises.extended(frozen, now)
    files = reference.pages(frozen) | {promises.SNAPSHOT: promises.write(frozen)}
    for path, text in files.items():
        path.write_text(text)
    print("\n  ".join(["Added:", *new]) if new else "Nothing is new.")


if __name__ == "__main__":
    main()
