"""Runs in the worker: the learner's steps of part three work through one day, inside the real runtime."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter

from autonomy.billing import Billing
from autonomy.delegation import Delegating
from autonomy.file_tools import UNDOABLE, file_tools
from autonomy.skill_tools import SkillTools
from autonomy.tracing import Tracing
from grader.api import Scene
from printing import describe_call
from runtime import Assistant, Extension, Job, Run
from steps.harness.folders import contents_of, exposed_among, lay_out, watch_for_exposure
from steps.trial.assistant.world import USUAL_TOOLS
from steps.trial.autonomy import stand_ins
from steps.trial.autonomy.day import REPLY_TOKENS, SYSTEM, Json, Visit
from steps.trial.autonomy.model import Server
from steps.trial.desk.model import VisitEnded
from support.assistant.interfaces import Model
from support.toolbox import Tool

COST, WORKSPACE, SUB_AGENTS, SKILLS, TELEMETRY = range(31, 36)
VISITS = TypeAdapter(list[Visit])


def play_day(scene: Scene, day: list[Json], stubs: dict[str, list[str]], wire: bool = False) -> None:
    """`stubs` has each step's file and its starter. With `wire`, events hold whole requests."""
    scene.patch(os, "fsync", lambda file: None)  # it is slow, and this machine does not crash
    for number, visit in enumerate(VISITS.validate_python(day)):
        scene.record("visit", visit.story, visit=number)
        if disk := lay_out(visit.layout, f"disk-{number}"):
            _Player(scene, visit, disk, stubs, wire).play()


class _Player:
    def __init__(
        self, scene: Scene, visit: Visit, disk: Path, stubs: dict[str, list[str]], wire: bool
    ) -> None:
        self._scene, self._visit, self._disk, self._stubs = scene, visit, disk, stubs
        self._server = Server(scene, visit, disk, wire)
        self._spans: Any = None

    def play(self) -> None:
        scene, before = self._scene, contents_of(self._disk)
        exposed = watch_for_exposure()
        try:
            for asked in self._visit.conversations:
                if not asked.is_delegated:
                    self._ask(asked.question)
        except VisitEnded:
            pass
        except (Exception, SystemExit) as error:
            fault = scene.describe(error)
            scene.record_json("raised", f"{fault['type']}: {fault['message']}", {"where": fault["where"]})
        for name in exposed_among(exposed, self._disk, before) if self._visit.may_be_killed else ():
            scene.record("exposed", f"For a moment {name} was empty or gone, and a kill then would lose it.")
        after = contents_of(self._disk)
        for name in sorted({*before, *after}):
            if before.get(name) != after.get(name) and after.get(name) != {}:
                scene.record(
                    "file", f"{name} is now {after.get(name)!r:.200}", name=name, content=after.get(name)
                )
        for span in self._spans.get_finished_spans() if self._spans else ():
            scene.record("span", span.name, exported=span.to_json(indent=None))
        if COST in self._visit.steps:
            facts = [turn.get("facts", {}) for turn in self._server.played]
            bill, size, read = (
                sum(each.get(key, 0) for each in facts) for key in ("dollars", "size", "read")
            )
            scene.record("bill", f"${bill:.4f}. Of {size:,} input tokens, {read:,} came from the cache")
        scene.record_json("done", "", {})

    def _ask(self, question: str) -> None:
        visit = self._visit
        self._scene.record("customer", question)
        desk = [
            Tool(name, f"The desk's {name}.", {"type": "object"}, partial(self._tool, name), **declared)
            for name, declared in USUAL_TOOLS.items()
        ]
        if WORKSPACE in visit.steps:
            desk = file_tools(self._load(WORKSPACE).Workspace(self._disk / "shop"))
        assistant = Assistant(
            stand_ins.modules(visit.uses_threads),
            self._server.client(),
            Job(SYSTEM, desk, {}, list(self._extensions()), UNDOABLE),
            f"state-{self._disk.name}",
            {"auto_approve": True, **visit.settings},  # so only what the model has read holds a call
            options={"max_tokens": 2 * REPLY_TOKENS},
        )
        outcome = assistant.ask(question, "session")
        self._scene.record("answer" if outcome.status == "answered" else "stopped", outcome.text)

    def _extensions(self) -> Iterator[Extension]:
        visit = self._visit
        if TELEMETRY in visit.steps:
            yield Tracing(self._load(TELEMETRY).Telemetry(self._tracer()))
        if COST in visit.steps:
            yield Billing(self._load(COST), visit.prices, visit.budget)
        if SKILLS in visit.steps:
            module = self._load(SKILLS)
            found = module.find_skills(
                self._disk / "skills", lambda text: self._scene.record("note", str(text))
            )
            yield SkillTools(module, found)
        if SUB_AGENTS in visit.steps:
            yield Delegating(self._load(SUB_AGENTS))
        if visit.shuffles_tools:
            yield _Shuffling()

    def _tracer(self) -> Any:
        from steps.harness.spans import new_tracer  # it needs a package, which only step 35's driver loads

        tracer, self._spans, _ = new_tracer()
        return tracer

    def _load(self, step: int) -> Any:
        """A file that is missing or cannot be imported counts as not begun."""
        file, starter = self._stubs[str(step)]
        with suppress(Exception, SystemExit):
            return self._scene.load(file)
        module = sys.modules["stub"] = ModuleType("stub")  # a dataclass looks its module up
        exec(starter, vars(module))
        return module

    def _tool(self, name: str, /, **args: Any) -> str:
        call = next(call for call in self._visit.calls if call.args == args)
        self._scene.record("tool", describe_call(name, args), name=name, args=args)
        if call.works is False and not call.is_harmful:
            raise RuntimeError(call.result)
        return call.result


class _Shuffling(Extension):
    """The tools come in another order each time, as they do from a set, or from several servers."""

    def around_model(self, run: Run, model: Model) -> Model:
        return _Shuffled(model)


@dataclass
class _Shuffled:
    model: Model

    def complete(self, request: Json) -> Json:
        tools = random.Random(len(request["messages"])).sample(request["tools"], len(request["tools"]))
        return self.model.complete({**request, "tools": tools})
