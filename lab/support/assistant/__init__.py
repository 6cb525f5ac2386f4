"""The assistant: the learner's agent.py, with part two's steps around it.

    assistant = Assistant(Modules.load(importlib.import_module), client, job, state_folder)
    outcome = assistant.ask("A question", session="a name")

`core` opens a session and starts step 23's loop. The loop calls `host`, which passes the work on to
`model_calls` (steps 21, 22, 25 and 28), `tool_calls` (24 and 26) and `side_effects` (23's ledger).
"""

from support.assistant.core import Assistant, Outcome
from support.assistant.errors import BadInput
from support.assistant.job import Charge, Job, Modules

__all__ = ["Assistant", "BadInput", "Charge", "Job", "Modules", "Outcome"]
