"""Stand-ins for the parts of `typing` that run when a class is made. Importing it would slow every command.

The type checker sees the real ones.
"""

__all__ = ["Generic", "TypeVar", "dataclass_transform"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Generic, TypeVar, dataclass_transform
else:

    class Generic:
        __class_getitem__ = classmethod(type(list[int]))

    def TypeVar(name, **_):
        return name

    def dataclass_transform(**_):
        return lambda cls: cls
