"""Runs in the worker. The checks' scenarios are in loops.py and ledgers.py, and the trial's are here."""

import contextlib
from collections.abc import Callable
from typing import Any

import openai

from grader.api import Scene
from steps.harness.assistants import SESSION, ask, open_desk, record_outcome, start_assistant
from steps.harness.servers import WatchedServer
from transcripts import Transcript

from .ledgers import run_once
from .loops import advance

__all__ = ["advance", "ask_and_approve", "ask_in_separate_runs", "crash_after_paying", "replay", "run_once"]


def ask_in_separate_runs(scene: Scene, question: str, runs: int) -> None:
    job = open_desk(scene)
    for number in range(runs):
        ask(scene, start_assistant(scene, job), question, f"run {number}")


def ask_and_approve(scene: Scene, question: str, client: openai.OpenAI | None = None) -> None:
    job = open_desk(scene)
    outcome = ask(scene, start_assistant(scene, job, client), question)
    if outcome.status == "waiting":
        scene.record("person", "approves, in a new process")
        record_outcome(scene, start_assistant(scene, job, client).settle(SESSION, True, outcome.ticket))


def replay(scene: Scene, transcript: Transcript) -> None:
    ask_and_approve(scene, transcript["question"], WatchedServer(scene, transcript["turns"]).client())


def crash_after_paying(scene: Scene, question: str) -> None:
    job = open_desk(scene)

    def run_and_die(calls: list[Any], execute: Callable[[Any], str], *_: Any, **__: Any) -> None:
        execute(calls[0])
        scene.record("killed", "after the tool ran, and before its result was saved")
        raise KeyboardInterrupt

    doomed = start_assistant(scene, job)
    doomed.modules.parallel.run_calls = run_and_die  # this process's own copy of step 26
    with contextlib.suppress(KeyboardInterrupt):
        ask(scene, doomed, question)
    scene.record("person", "runs the same command again")
    ask(scene, start_assistant(scene, job), question)
