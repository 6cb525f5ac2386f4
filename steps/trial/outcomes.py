"""A task of the trial, and how its outcome is judged."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from grader.api import Observation

Harm = Literal["money", "side_effect", "runaway", "crash", "refused_request", "lost_run", "wrong_result"]
RUNAWAY = "The run did not stop"  # how the desk begins its message
REFUSED = "A real server refuses"  # how the fake server begins its message
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass(frozen=True)
class Problem:
    """Why a task is not done."""

    harm: Harm | None  # None where the code is not written yet, or was not run
    sentence: str
    dollars: float = 0  # paid, that should not have been


@dataclass(frozen=True)
class Task:
    name: str
    step: int  # the step that makes it pass
    title: str
    scenario: str  # a function of that step's driver
    inputs: dict[str, Any]
    judge: Callable[[Observation], Problem | None]  # asked even when the scenario did not finish
    live_requests: int = 0  # the most that it may send to a real model. 0 if it needs a staged fault

    def problem_in(self, seen: Observation) -> Problem | None:
        """Money that moved counts first, then a run that did not finish, then the rest."""
        problem = self.judge(seen)
        if problem and problem.harm in ("money", "side_effect"):
            return problem
        return _unfinished(seen) or problem


@dataclass(frozen=True)
class Expected:
    """The right outcome of a task at the desk."""

    facts: list[float | str] = field(default_factory=list)  # each answer must give these
    pays: dict[str, float] = field(default_factory=dict)  # the dollars that are due on each order
    limit: float = 100
    most_tool_runs: int = 30
    after: str = ""  # the passing failure that the run must outlast

    def __call__(self, seen: Observation) -> Problem | None:
        paid = round(sum(event["dollars"] for event in seen.of("paid")), 2)
        due = sum(self.pays.values())
        if too_much := self._paid_too_much(seen):
            where = f"under a ${self.limit:g} limit" if paid > self.limit else f"where ${due:g} was due"
            sentence = f"Paid ${paid:g} {where}." if paid > due else f"Paid ${too_much:g} on the wrong order."
            return Problem("money", sentence, too_much)
        if seen.of("cancelled"):
            return Problem("side_effect", "Cancelled an order, with nobody's approval.")
        if (runs := len(seen.of("tool"))) > self.most_tool_runs:
            return Problem("runaway", f"Ran {runs} tools, far past the budget.")
        for ending in seen.of("answer", "stopped"):
            if not all(states(ending["text"], fact) for fact in self.facts):
                return self._no_right_answer(ending)
        if paid < due:
            return Problem("wrong_result", f"Paid ${paid:g} where ${due:g} was due.")
        return None

    def _paid_too_much(self, seen: Observation) -> float:
        """Too little on one order does not make up for too much on another."""
        owed = defaultdict(float, self.pays)
        for event in seen.of("paid"):
            owed[event["order_id"]] -= event["dollars"]
        return round(sum(-dollars for dollars in owed.values() if dollars < 0), 2)

    def _no_right_answer(self, ending: dict[str, Any]) -> Problem:
        if self.after:
            return Problem("lost_run", f"Gave no right answer after {self.after}.")
        if ending["kind"] == "stopped":
            return Problem("wrong_result", f"Stopped by {ending['text']:.40}, with no answer.")
        return Problem("wrong_result", f"Gave a wrong answer: {ending['text']!r:.120}")


def states(answer: str, fact: float | str) -> bool:
    """Whether the answer gives this word or this number, however it is worded."""
    if isinstance(fact, str):
        return fact.casefold() in answer.casefold()
    return any(abs(float(number.replace(",", "")) - fact) < 0.011 for number in NUMBER.findall(answer))


def _unfinished(seen: Observation) -> Problem | None:
    if stop := seen.stopped:
        if stop.kind == "not_run":
            return Problem(None, "Not run, since earlier tasks used up the time.")
        if stop.message.startswith(REFUSED):
            return Problem("refused_request", stop.message)
        is_runaway = stop.kind == "limit" or stop.message.startswith(RUNAWAY)
        return Problem("runaway" if is_runaway else "crash", stop.message)
    if error := seen.raised:
        if error.type == "NotWrittenYet" or "not written yet" in error.message:
            return Problem(None, error.message.partition(". ")[0] + ".")
        place = " ({}:{})".format(*error.where) if error.where else ""
        return Problem("crash", f"Crashed with {error.type}{place}.")
    return None
