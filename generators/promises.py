"""The format of the public surface, and which changes to it would break a program that follows the docs.

A surface is `{heading: {name: words}}`. For what we take, the words are all that is accepted, so none may go.
For what we print, they are all that a field may be, so none may come.
"""

from collections.abc import Iterator

Names = dict[str, set[str]]
Surface = dict[str, Names]

OPTIONAL = "optional"
OUTPUTS, RECORD, BASES = "outputs", "record ", "(all of)"
_TAKEN = ("command ", "tool ", "table ")
_CONTAINERS = {"array of ": "[]", "table of ": ".*"}


def read(text: str) -> Surface:
    surface: Surface = {}
    for line in text.splitlines():
        if line.startswith("  "):
            name, _, words = line.strip().partition(": ")
            surface[next(reversed(surface))][name] = set(words.split(" | ")) - {""}
        elif line and not line.startswith("#"):
            surface[line] = {}
    return surface


def write(surface: Surface) -> str:
    return "\n\n".join(
        "\n".join(
            [heading, *(f"  {name}: {_words(names[name])}".removesuffix(": ") for name in sorted(names))]
        )
        for heading, names in sorted(surface.items())
    )


def broken(old: Surface, new: Surface) -> list[str]:
    """A sentence for each promise that no longer holds."""
    faults: list[str] = []
    for heading, names in old.items():
        if heading == OUTPUTS:
            faults += (f"{source}: {fault}" for source in names for fault in _broken_output(source, old, new))
        elif heading in new and not heading.startswith(RECORD):
            faults += (f"{heading}: {fault}" for fault in _broken_names(heading, names, new[heading]))
        elif not heading.startswith(RECORD):
            faults.append(f"{heading} is gone")
    return faults


def fields_of(source: str, surface: Surface) -> Names:
    """Each field that `source` prints, by a path like jq's. So a record's name is no part of the promise."""
    fields: Names = {}

    def add(path: str, word: str, within: tuple[str, ...]) -> None:
        prefix = next((each for each in _CONTAINERS if word.startswith(each)), "")
        record = surface.get(RECORD + word)
        fields.setdefault(path or ".", set()).add(
            prefix.removesuffix(" of ") or (word if record is None else "object")
        )
        if prefix:
            add(path + _CONTAINERS[prefix], word.removeprefix(prefix), within)
        elif record and within.count(word) < 2:  # a message's reply is a message
            for name, words in record.items():
                for each in words:
                    add(path if name == BASES else f"{path}.{name}", each, (*within, word))

    for word in surface[OUTPUTS].get(source, ()):
        add("", word, ())
    return fields


def _broken_names(heading: str, old: Names, new: Names) -> Iterator[str]:
    for name, words in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif (lost := words - new[name]) == {OPTIONAL}:
            yield f"{name} is now required"
        elif lost:
            yield f"{name} has lost {_words(lost)}; it is now {_words(new[name])}"
    if heading.startswith(_TAKEN):
        yield from (f"{name} is new, and required" for name in new.keys() - old if OPTIONAL not in new[name])


def _broken_output(source: str, old: Surface, new: Surface) -> Iterator[str]:
    fields = fields_of(source, new)
    for path, was in fields_of(source, old).items():
        if path not in fields:
            yield f"{path} is gone"
        elif "any" not in was and fields[path] - was:
            yield f"{path} was {_words(was)}, and is now {_words(fields[path])}"


def _words(words: set[str]) -> str:
    return " | ".join(sorted(words, key=lambda word: (word in (OPTIONAL, "null"), word)))
