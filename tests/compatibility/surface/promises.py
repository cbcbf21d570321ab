"""The snapshot in `surface.txt`, and what counts as breaking it or adding to it.

A surface is `{heading: {name: words}}`. For what we take, the words are all that is accepted, so none may go.
For what we print, they are the field's type, so they may not change.
"""

from pathlib import Path

SNAPSHOT = Path(__file__).resolve().parents[1] / "surface.txt"
EXTEND = "python -m tests.compatibility.surface"
OPTIONAL, NULL = "optional", "null"

PRINTED = ("output ", "record ")

_TAKEN = ("command ", "tool ", "table ")
_PREAMBLE = f"""\
# Longwire's public surface. Each line is a promise to users' scripts, so none may be changed or taken out.
# `{EXTEND}` adds what is new. `null` alone is a type that no run has shown yet.
"""


def read(text):
    surface = {}
    for line in text.splitlines():
        if line.startswith("  "):
            name, _, words = line.strip().partition(": ")
            surface[next(reversed(surface))][name] = set(words.split(" | ")) - {""}
        elif line and not line.startswith("#"):
            surface[line] = {}
    return surface


def write(surface):
    blocks = (
        "\n".join([heading, *(f"  {_line(name, names[name])}" for name in sorted(names))])
        for heading, names in sorted(surface.items())
    )
    return "\n".join([_PREAMBLE, "\n\n".join(blocks), ""])


def extended(frozen, now):
    """Every promise of either."""
    both = {heading: dict(names) for heading, names in frozen.items()}
    for heading, names in now.items():
        kept = both.setdefault(heading, {})
        for name, words in names.items():
            kept[name] = kept.get(name, set()) | words
    return both


def broken(frozen, now):
    """A sentence for each promise that no longer holds."""
    faults = []
    for heading, names in frozen.items():
        if heading not in now:
            faults.append(f"{heading} is gone")
        elif heading.startswith(PRINTED):
            faults += (f"{heading}: {fault}" for fault in _broken_fields(names, now[heading], frozen, now))
        else:
            faults += (f"{heading}: {fault}" for fault in _broken_names(heading, names, now[heading]))
    return faults


def added(frozen, now):
    """The lines that the snapshot lacks. A type where it has only null is not one: that may be timing."""
    new = [heading for heading in now if heading not in frozen]
    for heading in now.keys() & frozen.keys():
        old = frozen[heading]
        for name, words in now[heading].items():
            if heading.startswith(PRINTED):
                is_new = name not in old and not any(old.get(each) == {NULL} for each in _above(name))
            else:
                is_new = name not in old or words - old[name]
            new += [f"{heading}: {_line(name, words)}"] if is_new else []
    return sorted(new)


def _broken_names(heading, old, new):
    for name, words in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif (lost := words - new[name]) == {OPTIONAL}:
            yield f"{name} is now required"
        elif lost:
            yield f"{name} has lost {_words(lost)}; it is now {_words(new[name])}"
    if heading.startswith(_TAKEN):
        yield from (
            f"{name} is new, and required" for name in new if name not in old and OPTIONAL not in new[name]
        )


def _broken_fields(old, new, frozen, now):
    for path, was in old.items():
        if (types := _types_at(path, new, now)) is None:
            if not any(new.get(each) == {NULL} or (each in old and each not in new) for each in _above(path)):
                yield f"{path} is gone"
        elif not _is_same_type(was, types, now):
            promised = (
                path.rstrip(".") + field for each in was for field in frozen.get(f"record {each}", ())
            )
            missing = [field for field in promised if _types_at(field, new, now) is None]
            lacks = f", without {', '.join(missing)}" if missing else ""
            yield f"{path} was {_words(was)}, and is now {_words(types)}{lacks}"


def _is_same_type(was, types, surface):
    if NULL in was and {NULL} in (was, types):
        return True
    # An object may have grown into a record. Its fields are checked one by one.
    if "object" in was and (records := {each for each in types if f"record {each}" in surface}):
        types = types - (records - was) | {"object"}
    return types - {NULL} == was - {NULL}


def _types_at(path, fields, surface):
    """A field that one command used to add to a record may have become the record's own."""
    if path in fields:
        return fields[path]
    for holder in _above(path):
        for record in fields.get(holder, ()):
            if found := surface.get(f"record {record}", {}).get(path.removeprefix(holder.rstrip("."))):
                return found
    return None


def _above(path):
    """`.a[].b` is within `.a[]`, `.a` and `.`."""
    return [path[:end] or "." for end, mark in enumerate(path) if mark in ".[" and path != "."]


def _line(name, words):
    return f"{name}: {_words(words)}" if words else name


def _words(words):
    return " | ".join(sorted(words, key=lambda word: (word in (OPTIONAL, NULL), word)))
