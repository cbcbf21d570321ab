"""What a person or a model does to put an agent into a state, in its own kind's way."""

import json


class Gestures:
    """A state that names a gesture in `needs` runs only for the kinds that have it. These are optional:

    | gesture                          | what it does                                                     |
    |----------------------------------|------------------------------------------------------------------|
    | `new_conversation`               | the command that begins one                                      |
    | `menu`                           | a command that opens a menu, which Esc closes                    |
    | `background_command(command)`    | the model's action that leaves it running                        |
    | `background_subagent(prompt)`    | the same for a subagent                                          |
    | `open_side_view(stage)`          | shows a subagent or a side conversation; returns how to leave it |
    | `open_sessions(stage)`           | shows the list of conversations; returns how to leave it         |
    | `refuse_prompts(stage, word, why)` | before the start: the person's own hook refuses that word      |
    | `rebind_enter(stage)`            | before the start: Enter makes a newline                          |
    | `use_screen_reader(stage)`       | before the start                                                 |
    | `ask(questions)`                 | the model's action that asks `(text, labels, multiple)`s         |
    | `write_file(path, text)`         | the model's action that needs an approval of that change         |
    | `full_mode(stage)`               | before the start: no approvals                                   |
    """

    kind: str
    ways = ("typing",)  # "channel", and each way in which that can be unavailable
    lacks = ()  # pairs of a way and a gesture that is impossible in it
    flags = ("--mode", "ask")
    retries_for = 0  # seconds for which it tries a failing request again by itself

    def take_way(self, stage):
        """Before the start, make `stage.way` the one that is in use."""

    def after_command(self, stage):
        """Answer whatever it asks once an approved command has run."""


def add_settings(path, **settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def form_of(questions):
    return [
        {
            "question": text,
            "header": f"Part {number}",
            "multiSelect": multiple,
            "options": [{"label": label, "description": f"About {label}"} for label in labels],
        }
        for number, (text, labels, multiple) in enumerate(questions)
    ]
