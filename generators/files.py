"""Every generated file, with the text that it should have."""

from pathlib import Path

from generators import promises, reference, surface, typescript
from generators.sources import ROOT

COMMAND = "python -m generators"
SURFACE = ROOT / "tests/compatibility/surface.txt"
TYPESCRIPT = ROOT / "web/src/api/generated.ts"
_NOTE = f"Written by `{COMMAND}`. Don't edit it here."


def page_types() -> dict[Path, str]:
    return {TYPESCRIPT: f"// The daemon's operations and frames. {_NOTE}\n\n{typescript.source()}\n"}


def reference_pages() -> dict[Path, str]:
    return {
        ROOT / "docs/reference" / name: f"{text}\n\n<!-- {_NOTE} -->\n"
        for name, text in reference.pages().items()
    }


def snapshot() -> dict[Path, str]:
    return {SURFACE: f"# What programs can rely on. {_NOTE}\n\n{promises.write(surface.whole())}\n"}


def breaks() -> list[str]:
    """What the code no longer keeps of the last snapshot."""
    return promises.broken(promises.read(SURFACE.read_text()), surface.whole())


PARTS = {"types": page_types, "reference": reference_pages, "surface": snapshot}
