"""Stands in for step 5 while another step is checked."""

import json
from typing import Any

PASSES_THROUGH = True


def install(module: Any, server: Any) -> None:
    module.Agent.call_model = lambda self, messages: server and server.ask(messages)
    module.execute_call = lambda agent, call: module.run_tool(
        agent, call["name"], json.loads(call["arguments"])
    )
