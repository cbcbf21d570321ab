"""Projects: one name for a folder that lies in another place on each host."""

import os
from pathlib import Path

from host_agent.agents.card import Project, outside_worktree
from shared.errors import LongwireError


def project_at(folder: str, projects: dict[str, str]) -> Project | None:
    """The project that has `folder`: by the `projects` setting, or else by the name of its repository."""
    here = Path(outside_worktree(os.path.realpath(folder)))
    roots = {
        Path(root).expanduser().resolve(): name for name, root in projects.items() if is_within(folder, root)
    }
    for root in (here, *here.parents):
        if root in roots or (not roots and (root / ".git/HEAD").is_file()):
            return Project(roots.get(root, root.name), str(here.relative_to(root)))
    return None


def place_abroad(
    caller_folder: str | None, cwd: str | None, projects: dict[str, str]
) -> tuple[Project | None, str | None]:
    """Where another host should start: in `cwd`, else in the caller's project, else at the caller's path."""
    if cwd and os.path.normpath(cwd).partition("/")[0] in (".", ".."):
        raise LongwireError(
            "usage",
            "On another host, --cwd starts from its home folder, not from here. Give a path there, or '~'.",
        )
    if cwd or caller_folder is None:
        return None, cwd or None
    if project := project_at(caller_folder, projects):
        return project, None
    here, home = Path(caller_folder).resolve(), Path.home().resolve()
    return None, str("~" / here.relative_to(home) if here.is_relative_to(home) else here)


def unknown_project(project: Project | None) -> LongwireError:
    if project is None:
        return LongwireError("unknown_project", "No folder was named. Give one with --cwd; '~' is the home.")
    return LongwireError(
        "unknown_project",
        f"This host doesn't know where the project {project.name} lies. Clone it here, and put "
        f'{project.name} = "FOLDER" under [projects] in its config.toml. Or name a folder here with --cwd.',
    )


def folder_for(project: Project | None, projects: dict[str, str]) -> str | None:
    if project is None or project.name not in projects:
        return None
    root = os.path.expanduser(projects[project.name])
    inner = os.path.normpath(os.path.join(root, project.inner))
    return inner if os.path.isdir(inner) and is_within(inner, root) else root


def is_within(path: str, folder: str) -> bool:
    root = os.path.realpath(os.path.expanduser(folder))
    return os.path.commonpath([os.path.realpath(path), root]) == root
