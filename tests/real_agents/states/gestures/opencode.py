import json

from tests.real_agents.states.gestures.base import Gestures
from tests.real_agents.states.stage import NAME
from tests.support.mock_model import Say, Tool


class OpenCode(Gestures):
    kind = "opencode"
    ways = ("channel", "typing")
    lacks = (("typing", "refuse_prompts"),)  # it shows no reason then; test_opencode.py has that state
    flags = ("--mode", "ask", "--env", "OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS=1")
    new_conversation = "/new"
    menu = "/models"

    def take_way(self, stage):
        if stage.way == "typing":
            stage.args.append("--pure")  # which takes no mode
            stage.flags[:2] = ["--env", 'OPENCODE_PERMISSION={"bash": "ask", "edit": "ask"}']

    def background_subagent(self, prompt):
        task = {"description": "Helper", "prompt": prompt, "subagent_type": "general", "background": True}
        return Tool("task", task)

    def open_side_view(self, stage):
        stage.script.on("Help me out", stage.script.pause(Say("helped")))
        stage.results(stage.begin_turn(self.background_subagent("Help me out")))
        stage.until_ready(NAME)
        stage.press("ctrl+x", "down")
        stage.until_shown("Parent")
        return lambda: stage.press("up")

    def open_sessions(self, stage):
        stage.press("ctrl+x", "l")
        stage.until_shown("Sessions")
        return lambda: stage.press("esc")

    def refuse_prompts(self, stage, word, why):
        hook = f"(_, {{ parts }}) => {{ if (JSON.stringify(parts).includes('{word}')) throw Error('{why}') }}"
        plugin = f"export const Mine = async () => ({{ 'chat.message': async {hook} }})"
        self.write_setting(stage, "plugins/mine.js", plugin)

    def rebind_enter(self, stage):
        keys = {"input_submit": "ctrl+s", "input_newline": "return"}
        self.write_setting(stage, "tui.json", json.dumps({"keybinds": keys}))

    def write_setting(self, stage, name, text):
        path = stage.host.folder / ".config/opencode" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def ask(self, questions):
        forms = [
            {
                "question": text,
                "header": f"Part {number}",
                "multiple": multiple,
                "options": [{"label": label, "description": f"About {label}"} for label in labels],
            }
            for number, (text, labels, multiple) in enumerate(questions)
        ]
        return Tool("question", {"questions": forms})

    def write_file(self, path, text):
        return Tool("write", {"filePath": str(path), "content": text})

    def full_mode(self, stage):
        stage.flags = ["--mode", "full"]
