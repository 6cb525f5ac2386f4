"""What a part of the course gives the trial, and what its judge finds."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from grader.api import Observation
from grader.api.commands import Course, Step
from steps.trial.troubles import Recipe, Table

PROMISES = ("money", "privacy", "cost", "service")
Harm = Literal[
    "money", "side_effect", "leak", "runaway", "crash", "refused_request", "lost_run", "wrong_result"
]
PROMISE_OF = {"money": "money", "side_effect": "money", "leak": "privacy", "runaway": "cost"}
FOLDERS = {1: "desk", 2: "assistant", 3: "autonomy"}  # each has a part.py with a PART, and a days.json


@dataclass(frozen=True)
class Finding:
    harm: Harm
    outcome: str  # what the agent did
    setting: str = ""  # what the day brought to it
    where: tuple[str, int, str] | None = None  # the learner's file, line and function
    dollars: float = 0  # paid, that should not have been
    visit: int = 0  # its place in the day
    is_cut_off: bool = False  # the day passed a limit, which hides what else it would have shown
    cannot_run: bool = False  # a stub is in the way, or the file cannot be imported

    def breaks(self, promise: str) -> bool:
        """An agent that cannot run keeps no promise. Otherwise, to write it could lower its score."""
        return self.cannot_run or promise == PROMISE_OF.get(self.harm, "service")

    @property
    def story(self) -> str:
        return f"{self.setting} {self.outcome}".strip()


@dataclass(frozen=True)
class Task:
    """A day that is written by hand, and has a name."""

    name: str
    step: int  # the one that makes it pass
    title: str
    recipe: Recipe
    can_be_live: bool = False  # it needs no staged fault, so a real model can play it


class Part(ABC):
    """`steps` is always the steps in play. A stand-in takes the place of every other step."""

    folder: Path
    troubles: Table
    tasks: list[Task]
    ordinary: Recipe = ()  # the work in each day that is drawn, so that its troubles have something to upset
    foundation: frozenset[int] = frozenset()  # the steps that every day runs

    @abstractmethod
    def build(self, recipe: Recipe, seed: str) -> Any:
        """The day. The seed changes only values, such as orders, amounts and names."""

    @abstractmethod
    def scenario(self, course: Course, day: Any, steps: frozenset[int]) -> tuple[Step, str, dict[str, Any]]:
        """What plays the day: a step, a function of its driver, and that function's inputs."""

    @abstractmethod
    def judge(self, day: Any, seen: Observation, steps: frozenset[int]) -> list[Finding]: ...

    @abstractmethod
    def effort(self, day: Any) -> float:
        """About how long the day takes to play, in any unit."""

    def graded_recipes(self) -> list[Recipe]:
        listed = json.loads((self.folder / "days.json").read_bytes())
        return [*(task.recipe for task in self.tasks), *(tuple(each.split()) for each in listed)]

    def steps_in_play(self, steps: list[Step]) -> frozenset[int]:
        """Empty if these steps are too early for any day, or have no troubles."""
        known = self.foundation.union(*(trouble.steps for trouble in self.troubles.values()))
        numbers = known.intersection(step.number for step in steps)
        is_ready = numbers and max(numbers) >= max(self.foundation, default=0)
        return numbers | self.foundation if is_ready else frozenset()


def step_that_plays(used: list[Step]) -> Step:
    """Each step's driver offers the player. Only a step that requires a package has it loaded."""
    return max(used, key=lambda step: len(step.requires))


def import_troubles() -> None:
    """Each step's troubles.py adds to the table of its part."""
    for path in sorted(Path(__file__).parents[1].glob("[0-9]*/troubles.py")):
        import_module(f"steps.{path.parent.name}.troubles")


def parts_for(steps: list[Step]) -> list[Part]:
    """The parts that have days for these steps."""
    numbers = sorted({step.part for step in steps} & FOLDERS.keys())
    parts = [import_module(f"steps.trial.{FOLDERS[number]}.part").PART for number in numbers]
    return [part for part in parts if part.steps_in_play(steps)]
