"""The guide that tells a delegating agent which kind, model and effort to choose."""

from pathlib import Path

from host_agent.base.text import decode_text
from host_agent.features.jobs.results import GuideSection
from shared import limits
from shared.errors import LongwireError

NAME = "agent-selection-guide.md"
_BUILT_IN = """\
Nobody has written a guide yet, so:

- Choose your own kind unless the job gains from a second opinion, as a review does.
- Leave out --model and --effort, so that the person's defaults apply. Lower the effort for routine work.
- Give a job that changes files its own --worktree, and one that only reads --mode read-only.
- Choose a host for what it has (a GPU, a checkout, a toolchain). `longwire hosts` lists those online.
"""


def read_guide(settings_file: str, cwd: str | None) -> list[GuideSection]:
    """The global guide, then the project's, which has the last word."""
    sections = [_read(Path(settings_file).with_name(NAME)) or GuideSection(source="built in", text=_BUILT_IN)]
    for folder in (Path(cwd), *Path(cwd).parents) if cwd else ():
        if own := _read(folder / ".longwire" / NAME):
            return [*sections, own]
    return sections


def _read(path: Path) -> GuideSection | None:
    try:
        if path.stat().st_size > limits.MAX_TYPED_BODY:
            raise ValueError
        return GuideSection(source=str(path), text=decode_text(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        raise LongwireError(
            "unreadable_file",
            f"Can't read {path}. It must be text (UTF-8, or UTF-16 with a BOM) of up to 64 KiB.",
        ) from None
