"""`longwire guide`, which an agent reads before it delegates."""

import msgspec

from host_agent.base.settings import SettingsFile
from host_agent.operations.call import Answer, Call
from host_agent.teamwork.guide import read_guide


class GuideOperations:
    def __init__(self, settings: SettingsFile) -> None:
        self._settings = settings

    async def guide(self, call: Call) -> Answer:
        return Answer({"sections": msgspec.to_builtins(read_guide(self._settings.path, call.cwd))})
