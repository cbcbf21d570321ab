import json

from tests.real_agents.states.gestures.base import Gestures, add_settings, form_of
from tests.support.mock_model import Say, Tool


class Claude(Gestures):
    kind = "claude"
    ways = ("channel", "hooks", "typing")  # with hooks alone, as an older version is; and with neither
    lacks = (("typing", "refuse_prompts"),)
    new_conversation = "/clear"
    menu = "/config"

    def take_way(self, stage):
        stage.settings["kinds"]["claude"]["channel"] = stage.way != "hooks"
        allowed = {"allow": ["Bash(until *)", "Bash(test *)", "Bash(sleep *)"]}
        self.add_settings(stage, disableAllHooks=stage.way == "typing", permissions=allowed)

    def add_settings(self, stage, **settings):
        add_settings(stage.host.folder / ".claude/settings.json", **settings)

    def background_command(self, command):
        return Tool("Bash", {"command": command, "run_in_background": True})

    def background_subagent(self, prompt):
        return Tool("Agent", {"description": "Helper", "prompt": prompt, "run_in_background": True})

    def open_side_view(self, stage):
        stage.script.on("Help me out", stage.script.pause(Say("helped")))
        stage.begin_turn(self.background_subagent("Help me out"))
        stage.until_shown("↓ to manage")
        stage.until_ready("worker")
        for key in ("down", "down", "enter"):
            stage.press(key)
            stage.until_still()
        stage.until_shown("Help me out")

        def leave():
            for key in ("up", "enter", "esc"):
                stage.press(key)
                stage.until_still()

        return leave

    def open_sessions(self, stage):
        stage.press("left")
        stage.until_still()
        return lambda: None  # the launch has switched that view off

    def refuse_prompts(self, stage, word, why):
        hook = {"type": "command", "command": f"if grep -q {word}; then echo '{why}' >&2; exit 2; fi"}
        hook["timeout"] = 60  # by default it lets the prompt through after 30 s
        self.add_settings(stage, hooks={"UserPromptSubmit": [{"hooks": [hook]}]})

    def rebind_enter(self, stage):
        keys = {"context": "Chat", "bindings": {"enter": "chat:newline", "ctrl+s": "chat:submit"}}
        (stage.host.folder / ".claude/keybindings.json").write_text(json.dumps({"bindings": [keys]}))

    def use_screen_reader(self, stage):
        stage.args.append("--ax-screen-reader")

    def ask(self, questions):
        return Tool("AskUserQuestion", {"questions": form_of(questions)})

    def write_file(self, path, text):
        return Tool("Write", {"file_path": str(path), "content": text})

    def full_mode(self, stage):
        stage.flags = ["--mode", "full", "--env", "IS_SANDBOX=1"]  # or it refuses that mode to root
        self.add_settings(stage, skipDangerousModePermissionPrompt=True)
