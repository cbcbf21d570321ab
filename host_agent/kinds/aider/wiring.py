"""aider has no hooks, MCP or ids. Each agent gets a history file of its own, whose path is its session."""

from pathlib import Path

from msgspec.structs import replace

from host_agent.kind_support.flags import take_flag
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.launch import Launch, LaunchRequest


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    given, args = take_flag(launch.argv, {"--chat-history-file"})
    path = f"{request.folder}/aider-history.md"
    files = {}
    if request.action == "fork":
        if request.session and Path(request.session).is_file():
            files[path] = Path(request.session).read_text(encoding="utf-8", errors="replace")
    elif given:
        path = str(Path(request.cwd, given[-1]))
    return replace(
        launch, argv=[f"--chat-history-file={path}", *args], files=files, session=path, transcript_path=path
    )
