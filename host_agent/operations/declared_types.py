"""The types that a declaration names. Its module imports them only for the type checker, so we do it here."""

import ast
import inspect
import sys
from functools import cache
from typing import Any, get_args, get_origin

from host_agent.base.spec import Declaration


@cache
def result_type(declaration: Declaration) -> Any:
    operation = declaration.operation
    base = next(each for each in vars(operation)["__orig_bases__"] if get_origin(each))
    (named,) = get_args(base)
    return _resolve(named, operation.__module__) if isinstance(named, str) else named


@cache
def argument_type(declaration: Declaration, name: str) -> Any:
    owner = next(each for each in declaration.operation.__mro__ if name in inspect.get_annotations(each))
    return _resolve(inspect.get_annotations(owner)[name], owner.__module__)


def _resolve(annotation: str, module: str) -> Any:
    return eval(annotation, _names_in(module))


@cache
def _names_in(module: str) -> dict[str, Any]:
    """Its globals as the type checker sees them."""
    names = dict(vars(sys.modules[module]))
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(node.body, []), module, "exec"), names)
    return names
