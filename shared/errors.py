"""The errors that users see."""


class ReportedError(Exception):
    """What a door reports. `code` is for programs; `message` names the cause and the next step."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def as_json(self) -> dict[str, dict[str, object]]:
        return {"error": {"code": self.code, "message": self.message, **self.details}}


class LongwireError(ReportedError):
    """A refusal or failure that the code which asked may deal with."""


def not_allowed(message: str) -> LongwireError:
    return LongwireError("not_allowed", message)


def only_a_person(deed: str) -> LongwireError:
    return not_allowed(
        f"Only a person may {deed}, and this comes from an agent, or from a shell in something that one "
        "started, such as tmux. An agent asks with `longwire notify`; a person uses another terminal."
    )
