"""Runs in the worker: the learner's assistant works through one day. The events say what happened."""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from grader.api import Scene
from printing import describe_call
from runtime import Assistant, Outcome
from steps.trial.assistant.day import Json, Visit
from steps.trial.assistant.model import Server
from steps.trial.assistant.process import STEP_OF, Killed, Process, Rival
from steps.trial.assistant.world import World
from steps.trial.desk.model import VisitEnded
from support.toolbox import Tool

Connect = Callable[[Visit, World, Process], AbstractContextManager[list[Tool]]]
Command = Callable[[Assistant], object]
MOST_COMMANDS = 12  # in one visit. Then the person gives up


def play_day(
    scene: Scene, day: list[Json], wire: bool = False, connect: Connect = lambda *_: nullcontext([])
) -> None:
    """With `wire`, events hold whole requests. `connect` gives the tools of a visit's MCP server."""
    scene.patch(os, "fsync", lambda file: None)  # only processes die here, and not the machine
    visits = [Visit.in_worker(visit) for visit in day]
    process = Process(scene)
    for number, visit in enumerate(visits):
        if not visit.meanwhile:
            process = Process(scene) if visit.new_process else process
            process = _Player(scene, visits, number, process, wire, connect).play()


class _Player:
    """One visit. It is also the customer, and the person at the desk."""

    def __init__(
        self, scene: Scene, visits: list[Visit], number: int, process: Process, wire: bool, connect: Connect
    ) -> None:
        self._scene, self._number, self._visit, self._connect = scene, number, visits[number], connect
        self._process, self._moments = process, Counter[str]()
        self._world = World(scene, self._visit, lambda: self._process)
        others = {visit.customer for visit in visits} - {self._visit.customer}
        self._client = Server(scene, self._visit, others, self._on_reply, wire).client()
        self._rival = Rival(scene)
        has_rival = any(visit.meanwhile for visit in visits[number + 1 : number + 2])
        self._second = _Player(scene, visits, number + 1, self._rival, wire, connect) if has_rival else None
        self._is_due = False  # the visit's moment has come

    def play(self) -> Process:
        """Returns the process that is running at the end."""
        scene = self._scene
        scene.record("customer", self._visit.question, visit=self._number)
        if STEP_OF["parallel"] in self._visit.steps:
            scene.clock.use_real_time()  # threads wait in real time, so a solution's deadlines must too
        try:
            with self._connect(self._visit, self._world, self._process) as mcp_tools:
                self._serve(mcp_tools)
        except VisitEnded:
            pass
        except (Exception, SystemExit) as error:
            fault = scene.describe(error)
            scene.record_json("raised", f"{fault['type']}: {fault['message']}", {"where": fault["where"]})
        self._world.over.set()
        scene.clock.use_virtual_time()
        self._rival.let_go()
        if self._second:
            self._second.play()
        return self._process

    def _serve(self, mcp_tools: list[Tool]) -> None:
        visit, tries_left = self._visit, int(self._visit.tries_again)

        def ask(assistant: Assistant) -> object:
            return assistant.ask(visit.question, visit.session)

        command: Command | None = ask
        for _ in range(MOST_COMMANDS):
            if command is None:
                return
            outcome = self._run(command, mcp_tools)
            if outcome and outcome.status == "failed" and tries_left:
                self._scene.record("note", f"{outcome.text} The user gives the same command again.")
                tries_left -= 1
            elif outcome and outcome.status == "waiting":
                self._scene.record("waiting", outcome.text)
                command, self._process = self._decide(outcome), Process(self._scene)
            elif outcome:
                self._scene.record("answer" if outcome.status == "answered" else "stopped", outcome.text)
                return
        self._scene.record("stopped", "It asked a person again and again.")

    def _run(self, command: Command, mcp_tools: list[Tool]) -> Outcome | None:
        """What the user saw. None if the process died before it showed anything."""
        process, visit, shown = self._process, self._visit, list[Outcome]()
        process.reach = self._reach

        def show(outcome: Outcome) -> None:
            process.go_on("showing")
            shown.append(outcome)

        modules, job = process.modules(visit.steps), self._world.job(mcp_tools)
        try:
            command(
                Assistant(modules, self._client, job, process, visit.settings, show=show, **visit.options)
            )
        except KeyboardInterrupt:
            self._scene.record("died", "The user presses Ctrl-C, and gives the same command again.")
            process.die()
        except (Killed, Exception):
            if not process.is_dead:
                raise
        if process.is_dead:
            self._process = Process(self._scene)
        return shown[0] if shown else None

    def _decide(self, outcome: Outcome) -> Command | None:
        """The person reads the prompt. If they are asked whether it happened, they look at the books."""
        calls = (call for call in self._visit.calls if describe_call("", call.args) in outcome.text)
        call = next(calls, None)
        if outcome.outcome_unknown and self._visit.can_be_served:
            decision: Any = "happened" if call and call.args in self._world.done else "did not happen"
        else:
            decision = call.decision if call else "reject"
        if decision is None:
            self._scene.record("stopped", "It waits for a person, and nobody is at the desk.")
            return None
        self._scene.record("person", decision, args=call and call.args)
        is_yes = decision in ("approve", "happened")
        return lambda assistant: assistant.settle(self._visit.session, is_yes, outcome.ticket)

    def _on_reply(self) -> None:
        self._process.go_on("reply")
        self._world.asked_at = time.monotonic()

    def _reach(self, moment: str) -> None:
        self._moments[moment] += 1
        is_now = [moment, self._moments[moment]] == self._visit.moment
        self._is_due |= is_now
        if self._second and self._is_due and self._rival.can_begin():
            second, self._second, self._visit.moment = self._second, None, None
            second.play()
            self._scene.record("note", "The first process goes on.", visit=self._number)
        elif is_now and not self._second:
            self._scene.record("died", "The process is killed. The user gives the same command again.")
            self._process.die()
