"""Agents as a team: jobs, worktrees, roles, and telling the person what needs them."""
