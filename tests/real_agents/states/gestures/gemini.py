from tests.real_agents.states.gestures.base import Gestures, add_settings, form_of
from tests.support.mock_model import Tool


class Gemini(Gestures):
    kind = "gemini"
    new_conversation = "/clear"
    menu = "/theme"

    def take_way(self, stage):
        stage.settings["kinds"]["gemini"]["retry_patience"] = 5

    def refuse_prompts(self, stage, word, why):
        hook = {"type": "command", "command": f"if grep -q {word}; then echo '{why}' >&2; exit 2; fi"}
        add_settings(stage.host.folder / ".gemini/settings.json", hooks={"BeforeAgent": [{"hooks": [hook]}]})

    def ask(self, questions):
        return Tool("ask_user", {"questions": [form | {"type": "choice"} for form in form_of(questions)]})

    def write_file(self, path, text):
        return Tool("write_file", {"file_path": str(path), "content": text})

    def full_mode(self, stage):
        stage.flags = ["--mode", "full"]
