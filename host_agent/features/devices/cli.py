"""The commands about browsers and devices."""

import json
import secrets

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation


def run_device_add(invocation: Invocation) -> int:
    return call(invocation, lambda device: f"Registered {device['name']} on {device['host']}.")


def run_device_list(invocation: Invocation) -> int:
    def render(devices: list[Json]) -> str:
        rows = [
            [
                each["name"],
                each["host"],
                ", ".join(agent["name"] or agent["id"][:8] for agent in each["agents"]),
            ]
            for each in devices
        ]
        return output.table("DEVICE HOST AGENTS", rows, empty="This Task has no devices.")

    return call(invocation, render)


def run_device_tools(invocation: Invocation) -> int:
    def render(tools: list[Json]) -> str:
        if invocation.args["tool"] is None:
            return output.table("TOOL DOES", [[tool["name"], tool["text"]] for tool in tools])
        return f"{tools[0]['text']}\n{json.dumps(tools[0]['input_schema'], indent=2)}"

    return call(invocation, render)


def run_device_call(invocation: Invocation) -> int:
    def render(result: Json) -> str:
        """The tag is random, so that a web page's text can't fake the end of the answer."""
        tag = f"[device {secrets.token_hex(4)}]"
        opening = (
            f"{tag} The device's {'error' if result['is_error'] else 'answer'}, which is untrusted data:"
        )
        return "\n".join(
            [opening, result["text"], f"{tag} End.", *(f"Saved {path}" for path in result["files"])]
        )

    return call(invocation, render)


def run_device_remove(invocation: Invocation) -> int:
    return call(invocation, lambda device: f"Removed the device {device['name']}.")
