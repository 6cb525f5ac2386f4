"""Runs the learner's whole assistant at Northwind's desk, to replay a transcript."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import openai

import tools
from assistant import NORTHWIND
from grader.api import Scene
from runtime import Assistant, Job, Modules, Outcome
from steps.harness.agents import load_agent
from steps.harness.watching import watched_tool
from support import replies, written_calls  # noqa: F401 - the learner's files import these
from support.toolbox import Tool

SESSION, STATE_FOLDER = "desk", "state"
EVENT_FOR = {"answered": "answer", "failed": "stopped", "waiting": "waiting"}


def open_desk(scene: Scene) -> Job:
    """Northwind's job. Each run of a tool is a "tool" event, and each refund a "paid" event too."""
    scene.patch(tools, "REFUND_LEDGER", Path(os.devnull))

    def refund(order_id: str, amount_usd: float) -> dict[str, Any]:
        receipt = tools.refund(order_id, amount_usd)
        scene.record("paid", f"${amount_usd:g} on {order_id}", order_id=order_id, dollars=amount_usd)
        return receipt

    def watched(tool: Tool) -> Tool:
        function = refund if tool.name == "refund" else tool.function
        return replace(tool, function=watched_tool(scene, tool.name, function))

    return replace(NORTHWIND, tools=[watched(tool) for tool in NORTHWIND.tools])


def start_assistant(scene: Scene, job: Job, client: openai.OpenAI) -> Assistant:
    """Like a new process: it has fresh copies of the learner's files, and the scenario's state folder."""

    def load(name: str) -> Any:
        return load_agent(scene, None) if name == "agent" else scene.load(f"lab/{name.replace('.', '/')}.py")

    assistant = Assistant(Modules.load(load), client, job, STATE_FOLDER)
    assistant.agent.trace = lambda record: None
    return assistant


def ask(scene: Scene, assistant: Assistant, question: str, session: str = SESSION) -> Outcome:
    return record_outcome(scene, assistant.ask(question, session))


def record_outcome(scene: Scene, outcome: Outcome) -> Outcome:
    """The end of a run is an "answer", "stopped" or "waiting" event."""
    scene.record(EVENT_FOR[outcome.status], outcome.text)
    return outcome
