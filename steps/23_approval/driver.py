"""Runs in the worker. The checks' scenarios are in loops.py and ledgers.py."""

from grader.api import Scene
from steps.harness.assistants import SESSION, ask, open_desk, record_outcome, start_assistant
from steps.harness.servers import WatchedServer
from steps.trial.assistant.player import play_day
from transcripts import Transcript

from .ledgers import run_once
from .loops import advance

__all__ = ["advance", "play_day", "replay", "run_once"]


def replay(scene: Scene, transcript: Transcript) -> None:
    job, client = open_desk(scene), WatchedServer(scene, transcript["turns"]).client()
    outcome = ask(scene, start_assistant(scene, job, client), transcript["question"])
    if outcome.status == "waiting":
        scene.record("person", "approves, in a new process")
        record_outcome(scene, start_assistant(scene, job, client).settle(SESSION, True, outcome.ticket))
