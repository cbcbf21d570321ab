"""The snapshot's JSON fields, in words for the reference."""

import re
from collections import defaultdict

from tests.compatibility.surface.promises import NULL


class Fields:
    def __init__(self, frozen):
        self._frozen = frozen
        self.records = [
            heading.removeprefix("record ") for heading in frozen if heading.startswith("record ")
        ]

    def of_command(self, name):
        """Each form of its output, with the words that select that form."""
        sources = [heading.removeprefix("output ") for heading in sorted(self._frozen)]
        own = [source for source in sources if source == name or source.startswith(f"{name} ")]
        return [(source.removeprefix(name).strip(), self.of_output(source)) for source in own]

    def of_output(self, source):
        return self._describe(self._frozen[f"output {source}"], ".", "json.md")

    def of_record(self, name):
        """Rows of a type and the fields that have it."""
        fields, rows = self._frozen[f"record {name}"], defaultdict(list)
        for path in _within(fields, "."):
            rows[self._describe(fields, path, "") or "not seen"].append(f"`{path[1:]}`")
        return [[type, ", ".join(names)] for type, names in rows.items()]

    def _describe(self, fields, path, page):
        types = sorted(fields[path] - {NULL})
        records = [type for type in types if type in self.records]
        common = {
            path.rstrip(".") + field for record in records for field in self._frozen[f"record {record}"]
        }
        own = ", ".join(
            self._field(fields, each, page) for each in _within(fields, path) if each not in common
        )
        words = [f"[{record}]({page}#{record})" for record in records]
        if words and own:
            words[-1] += f", or an object, with {own}" if "object" in types else f" with {own}"
        elif not words and "object" in types:
            words.append(f"{{{own}}}" if own else "object")
        for type in (type for type in types if type not in (*records, "object")):
            items = f"{path.rstrip('.')}[]"
            inner = self._describe(fields, items, page) if type == "array" and items in fields else ""
            words.append(f"array of {inner}" if inner else type)
        return " or ".join(words)

    def _field(self, fields, path, page):
        type = self._describe(fields, path, page)
        return f"`{path.rpartition('.')[2]}`" + (f" ({type})" if type not in ("", "string") else "")


def _within(fields, path):
    return sorted(each for each in fields if re.fullmatch(re.escape(path.rstrip(".")) + r"\.\w+", each))
