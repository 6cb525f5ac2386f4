"""The assistant: your agent.py, with your later steps around it. It is written to be read, in this order.

job.py           what an assistant is made from: a prompt, tools, and your modules
store.py         what lasts when the process ends: sessions and the ledger
assistant.py     ask a question, or settle a call that waits for a person
run.py           one run: what step 23's loop calls to get a reply, or a call's result
side_effects.py  how a refund is held, approved and paid once
models.py        the way of a request: steps 21, 25 and 28, and retries
compaction.py    the model as step 22 sees it
command_line.py  and terminal.py: one question, one decision, or a chat

assistant = Assistant(Modules.load(importlib.import_module), client, job, ".assistant")
outcome = assistant.ask("Refund $150 on my order.", session="ada")
if outcome.status == "waiting" and input(outcome.text) == "yes":
    outcome = assistant.settle("ada", approve=True, ticket=outcome.ticket)
"""

from runtime.assistant import Assistant, Outcome
from runtime.job import Charge, Extension, Job, Modules
from runtime.run import Run
from runtime.store import BadInput, Store

__all__ = ["Assistant", "BadInput", "Charge", "Extension", "Job", "Modules", "Outcome", "Run", "Store"]
