"""Every operation, declared once. The CLI, the MCP server and other hosts are doors onto this table.

The table is loaded on first use, so that `longwire send` pays for its own group only.
"""

__all__ = ["GROUPS", "OPERATIONS", "WORK", "preapproved"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.base.operations.table import GROUPS, OPERATIONS, WORK, preapproved
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(name)
        from host_agent.base.operations import table

        return getattr(table, name)
