"""Projects: one name for a folder that lies in another place on each host."""

import os
from pathlib import Path

from host_agent.access.admission import is_within
from host_agent.agents.card import Project, outside_worktree


def project_at(folder: str, projects: dict[str, str]) -> Project | None:
    """By this host's `projects` setting, or else by the name of the repository that `folder` is in."""
    here = Path(outside_worktree(os.path.realpath(folder)))
    roots = {
        Path(root).expanduser().resolve(): name for name, root in projects.items() if is_within(folder, root)
    }
    for root in (here, *here.parents):
        if root in roots or (not roots and (root / ".git").is_dir()):
            return Project(roots.get(root, root.name), str(here.relative_to(root)))
    return None


def folder_for(project: Project | None, projects: dict[str, str]) -> str | None:
    if project is None or project.name not in projects:
        return None
    root = os.path.expanduser(projects[project.name])
    inner = os.path.normpath(os.path.join(root, project.inner))
    return inner if os.path.isdir(inner) and is_within(inner, root) else root
