"""Runs in the worker: gives the learner's code a batch whose calls wait for each other on real threads."""

import threading
import time
from collections.abc import Callable
from typing import Any

from grader.api import Scene
from steps.harness.watching import blocks_exit
from steps.trial.assistant.player import play_day  # noqa: F401 - a scenario of the trial

Call = dict[str, Any]
POLL_SECONDS = 0.005
LINGER_SECONDS = 0.015  # long enough for a call that should not start yet to start
PATIENCE_SECONDS = 0.4
ERRORS = {error.__name__: error for error in (ValueError, TimeoutError)}


class Tools:
    """An `execute` that logs when each call starts and ends, and acts as that call's script says.

    A script may have: "meets", how many calls of the batch must have started before this one ends;
    "outlasts", a call that must end before it; "hangs", perhaps only "until" that call starts; and "raises".
    """

    def __init__(self, scripts: list[dict[str, Any]], timeout: float) -> None:
        self.scripts, self.timeout = scripts, timeout
        self.log: list[tuple[str, int]] = []
        self.blocks_exit = False
        self.over = threading.Event()  # the scenario has ended, or a call has waited in vain
        self._threads_before, self._caller = set(threading.enumerate()), threading.get_ident()

    def execute(self, call: Call) -> str:
        number = next(n for n, script in enumerate(self.scripts) if script["call"] == call)
        script = self.scripts[number]
        self.log.append(("start", number))
        if script.get("hangs"):
            self.blocks_exit |= blocks_exit(threading.current_thread())
            self._wait_for(
                lambda: ("start", script.get("until")) in self.log, self.timeout + PATIENCE_SECONDS
            )
        else:
            is_threaded = (
                threading.get_ident() != self._caller or {*threading.enumerate()} - self._threads_before
            )
            if is_threaded and not self._wait_for(lambda: self._may_end(script), PATIENCE_SECONDS):
                self.over.set()
            time.sleep(LINGER_SECONDS if is_threaded else 0)
        self.log.append(("end", number))
        if "raises" in script:
            raise ERRORS[script["raises"]](script["content"])
        return str(script["content"])

    def _may_end(self, script: dict[str, Any]) -> bool:
        if "outlasts" in script:
            return ("end", script["outlasts"]) in self.log
        return bool(sum(kind == "start" for kind, _ in self.log) >= script.get("meets", 0))

    def _wait_for(self, condition: Callable[[], bool], seconds: float) -> bool:
        """It counts short waits, and does not read a clock, so that a busy machine gets more time."""
        for _ in range(round(seconds / POLL_SECONDS)):
            if condition() or self.over.wait(POLL_SECONDS):
                break
        return condition()


def run_batch(
    scene: Scene, scripts: list[dict[str, Any]], read_only: list[str], **limits: Any
) -> dict[str, Any]:
    scene.clock.use_real_time()  # threads wait in real time, so a solution's deadlines must too
    run_calls = scene.load().run_calls
    tools = Tools(scripts, limits["timeout"])
    scene.record("run_calls", f"read_only={set(read_only)}, {limits}")
    try:
        contents = run_calls([dict(s["call"]) for s in scripts], tools.execute, set(read_only), **limits)
    finally:
        log = list(tools.log)
        tools.over.set()
        for kind, number in log:
            scene.record(kind, f"call {number + 1}, {scripts[number]['call']['name']}")
    scene.record("returned", repr(contents))
    return {"contents": contents, "log": [list(entry) for entry in log], "blocks_exit": tools.blocks_exit}
