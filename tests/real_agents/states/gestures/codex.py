import json
import re

from host_agent.kinds.codex.wiring import hook_hash
from tests.real_agents.states.gestures.base import Gestures
from tests.support.mock_model import Shell, Tool


class Codex(Gestures):
    kind = "codex"
    ways = ("channel", "typing")
    new_conversation = "/clear"
    menu = "/permissions"

    def take_way(self, stage):
        stage.settings["kinds"]["codex"]["channel"] = stage.way == "channel"
        # These go into the provider's table. Left alone, it tries a failed request for half a minute.
        self.edit_settings(stage, "wire_api", "request_max_retries = 0\nstream_max_retries = 0\nwire_api")

    def edit_settings(self, stage, old, new):
        path = stage.host.folder / ".codex/config.toml"
        path.write_text(path.read_text().replace(old, new, 1))

    def add_settings(self, stage, *lines):
        with (stage.host.folder / ".codex/config.toml").open("a") as file:
            file.write("\n".join(lines) + "\n")

    def background_command(self, command):
        return Tool("exec_command", {"cmd": command, "yield_time_ms": 250})

    def background_subagent(self, prompt):
        return Tool("multi_agent_v1.spawn_agent", {"message": prompt})

    def open_side_view(self, stage):
        stage.enter("/side")
        stage.until_shown("Ask a follow-up question")
        stage.enter("An aside")
        stage.heard("An aside")

        def leave():
            stage.press("ctrl+c")
            if stage.way != "channel":  # there the chat is kept, and it asks whether to archive that
                stage.until_shown("Archive")
                stage.press("right", "enter")

        return leave

    def open_sessions(self, stage):
        stage.press("left")
        stage.until_shown("Command Center")
        return lambda: stage.press("esc")

    def refuse_prompts(self, stage, word, why):
        self.add_hook(stage, "UserPromptSubmit", f"if grep -q {word}; then echo '{why}' >&2; exit 2; fi")

    def add_hook(self, stage, event, command):
        label = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        hook = {"type": "command", "command": command, "timeout": 30}
        self.add_settings(
            stage,
            f"[[hooks.{event}]]\n[[hooks.{event}.hooks]]",
            *(f"{key} = {json.dumps(value)}" for key, value in hook.items()),
            f'[hooks.state."{stage.host.folder}/.codex/config.toml:{label}:0:0"]',
            f'trusted_hash = "{hook_hash(label, hook)}"',
        )

    def open_subagent_view(self, stage):
        stage.results(stage.begin_turn(self.background_subagent("Help me out")))
        stage.heard("Help me out")
        stage.until_ready("worker")
        stage.enter("/subagents")
        stage.until_shown("Select an agent")
        stage.press("down", "enter")
        stage.until_shown("› Help me out")

        def leave():
            stage.enter("/subagents")
            stage.until_shown("Select an agent")
            stage.press("1")

        return leave

    def rebind_enter(self, stage):
        self.add_settings(stage, '[tui.keymap.composer]\nsubmit = "f9"')

    def write_file(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return Shell(f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\nEND")

    def full_mode(self, stage):
        stage.flags = ["--mode", "full"]
