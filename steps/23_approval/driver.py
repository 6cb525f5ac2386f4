"""Runs in the worker. The checks' scenarios are in loops.py and ledgers.py, and the trial's are here."""

import contextlib
from dataclasses import replace
from typing import Any

from grader.api import Scene
from steps.harness.assistants import SESSION, ask, open_desk, record_outcome, start_assistant

from .ledgers import run_once
from .loops import advance

__all__ = ["advance", "ask_and_approve", "ask_in_separate_runs", "crash_after_paying", "run_once"]


def ask_in_separate_runs(scene: Scene, question: str, runs: int) -> None:
    job = open_desk(scene)
    for number in range(runs):
        ask(scene, start_assistant(scene, job), question, f"run {number}")


def ask_and_approve(scene: Scene, question: str) -> None:
    job = open_desk(scene)
    if ask(scene, start_assistant(scene, job), question).status == "waiting":
        scene.record("person", "approves, in a new process")
        record_outcome(scene, start_assistant(scene, job).settle(SESSION, approve=True))


def crash_after_paying(scene: Scene, question: str) -> None:
    job = open_desk(scene)
    [refund] = [tool for tool in job.tools if tool.name == "refund"]

    def pay_and_die(**args: Any) -> None:
        refund(**args)
        scene.record("killed", "after the money left, and before the result was saved")
        raise KeyboardInterrupt

    doomed = [replace(tool, function=pay_and_die) if tool is refund else tool for tool in job.tools]
    with contextlib.suppress(KeyboardInterrupt):
        ask(scene, start_assistant(scene, replace(job, tools=doomed)), question)
    scene.record("person", "runs the same command again")
    ask(scene, start_assistant(scene, job), question)
