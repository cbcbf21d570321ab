"""Jobs: work that one agent, the parent, delegates to another, its child.

Start with `states.py`, which has a job's whole life. `handlers/delegating.py` opens a job. On the child's
host, `supervision/` decides when it is over. On the parent's, `parent_side.py` follows that, and
`parent_notices.py` tells the parent. `worktrees/` gives a child its own checkout, and merges its work.
"""
