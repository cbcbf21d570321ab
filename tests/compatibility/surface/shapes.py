"""The fields and types of what commands print, as paths like jq's: `.`, `[]`, `[].name`, `.entries[].role`.

An object that has all the fields of a record is named after it, and only its further fields are listed.
"""

import re
from collections import defaultdict

from msgspec import inspect

from host_agent.base.checks import Check
from host_agent.base.settings import Setting
from host_agent.features.alerts.alerts import Alert
from host_agent.features.setup.integrations.settings.installer import Report
from host_agent.features.setup.integrations.skill.copies import Copy
from tests.compatibility.surface.promises import NULL

TYPED = {"alert": Alert, "check": Check, "integration": Report, "setting": Setting, "skill": Copy}
# The others are what this command prints, or the part of it under these keys.
SAMPLED = {
    "account": ("longwire-relay usage",),
    "agent": ("longwire stop",),
    "artifact": ("longwire artifact write",),
    "command": ("longwire help send",),
    "error": ("failure", "error"),
    "finding": ("longwire recap", "unreachable", 0),
    "host": ("longwire host rename",),
    "item": ("longwire board place",),
    "job": ("longwire job show",),
    "line": ("longwire board show", "lines", 0),
    "message": ("longwire cancel",),
    "note": ("longwire note show",),
    "party": ("longwire cancel", "from"),
    "review-note": ("longwire review add",),
    "role": ("longwire role claim",),
    "routine": ("longwire routine run",),
    "share": ("longwire task unshare", "ended", 0),
    "status": ("longwire up",),
    "task": ("longwire task create",),
    "watch": ("longwire watch add",),
}
_KEYED_BY_DATA = {"incidents", "input_schema", "own_quota", "skipped", "statuses", "why_not"}
_OF_ANY_TYPE = {"default", "value"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_TYPES = {type(None): NULL, bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def printed(samples):
    shapes = _Shapes(samples)
    for sample in samples:
        shapes.add(f"output {sample.source}", ".", sample.value)
    return {heading: dict(fields) for heading, fields in shapes.surface.items()}


class _Shapes:
    def __init__(self, samples):
        self.surface = defaultdict(lambda: defaultdict(set))
        self._variants = {name: list(_keys_at(samples, *place)) for name, place in SAMPLED.items()}
        for name, struct in TYPED.items():
            fields = inspect.type_info(struct).fields
            self._variants[name] = [{field.encode_name for field in fields}]
            for field in fields:
                self.surface[f"record {name}"][f".{field.encode_name}"] = _declared(field.type)

    def add(self, heading, path, value):
        name, stem = path.rpartition(".")[2], path.rstrip(".")
        record = self._record_of(value) if isinstance(value, dict) else None
        self.surface[heading][path].add("any" if name in _OF_ANY_TYPE else record or _type_of(value))
        if name in _KEYED_BY_DATA | _OF_ANY_TYPE:
            return
        if isinstance(value, list):
            for item in value or [None]:
                self.add(heading, f"{stem}[]", item)
        elif isinstance(value, dict):
            for key, item in value.items():
                if record and any(key in keys for keys in self._variants[record]):
                    self.add(f"record {record}", f".{key}", item)
                else:
                    self.add(heading, f"{stem}.{key}", item)

    def _record_of(self, value):
        """The largest that fits: an agent has all the fields of a party."""
        sizes = {
            name: len(keys) for name, each in self._variants.items() for keys in each if keys <= value.keys()
        }
        return max(sizes, key=sizes.get, default=None)


def _keys_at(samples, source, *steps):
    for value in (sample.value for sample in samples if sample.source == source):
        try:
            for step in steps:
                value = value[step]
            yield value.keys() - {"pending"}  # that is said of a change, and not of what was changed
        except (LookupError, AttributeError):
            continue


def _type_of(value):
    if isinstance(value, str):
        return "time" if _TIME.fullmatch(value) else "string"
    return _TYPES[type(value)]


def _declared(type):
    match type:
        case inspect.UnionType():
            return {word for each in type.types for word in _declared(each)}
        case inspect.StrType() | inspect.LiteralType():
            return {"string"}
    words = {
        inspect.NoneType: NULL,
        inspect.IntType: "number",
        inspect.ListType: "array",
        inspect.AnyType: "any",
    }
    return {words[type.__class__]}
