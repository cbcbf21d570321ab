"""Loads the built-in kinds, and lays a person's `[kinds.NAME]` settings over them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from host_agent.kind_support.kind import Kind
from shared.errors import LongwireError

Table = dict[str, Any]


def load_kinds(overrides: Table) -> dict[str, Kind]:
    tables = _built_in() | {name: _resolve(name, overrides, ()) for name in overrides}
    return {name: _parse(name, table) for name, table in tables.items()}


@cache
def _built_in() -> dict[str, Table]:
    files = sorted(Path(__file__).parent.glob("*/kind.toml"))
    return {file.parent.name: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}


def _resolve(name: str, overrides: Table, heirs: tuple[str, ...]) -> Table:
    """A kind's table with all that it inherits. `heirs` are the kinds whose `like` led here."""
    built_in = _built_in()
    if name not in overrides:
        return built_in[name]
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name):
        raise _invalid(name, "a kind's name is up to 32 lower-case letters, digits, - and _")
    if not isinstance(overrides[name], dict):
        raise _invalid(name, "it must be a table")
    own = dict(overrides[name])
    like = own.pop("like", None)
    if like is None or (like == name and name in built_in):
        base = built_in.get(name, built_in["generic"])
    elif not isinstance(like, str) or like not in built_in | overrides:
        raise _invalid(name, f"`like` must be one of {', '.join(sorted(built_in | overrides))}")
    elif like in (*heirs, name):
        raise _invalid(name, f"`like` goes round in a circle: {' -> '.join((*heirs, name, like))}")
    else:
        base = _resolve(like, overrides, (*heirs, name))
    extra_rules = own.pop("extra_rules", [])
    table = _merge(base, own)
    if not isinstance(extra_rules, list) or not isinstance(table.get("rules", []), list):
        raise _invalid(name, "`rules` and `extra_rules` must be arrays of tables")
    return table | {"rules": [*extra_rules, *table.get("rules", [])]}


def _merge(base: Table, changes: Table) -> Table:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _parse(name: str, table: Table) -> Kind:
    try:
        return msgspec.convert(table | {"name": name}, Kind)
    except msgspec.ValidationError as error:
        raise _invalid(name, str(error).replace("`$.", "`")) from None


def _invalid(name: str, problem: str) -> LongwireError:
    return LongwireError("invalid_settings", f"Correct [kinds.{name}] in config.toml: {problem}.")
