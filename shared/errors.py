"""The one error that users see."""


class LongwireError(Exception):
    """A refusal or failure. `code` is for programs; `message` names the cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    def as_json(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}
