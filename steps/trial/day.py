"""Runs the trial's tasks on a learner's files."""

import random
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

from grader.api import Observation
from grader.checking.runner import Runner
from grader.course import Course, Files, Step
from steps.trial import part_one
from steps.trial.outcomes import Problem, Task

FORMAT_VERSION = 1  # of what --json prints
NOT_BEGUN = Problem(None, "Not run, since its step is not begun.")


@dataclass(frozen=True)
class TaskResult:
    task: Task
    part: int
    problem: Problem | None
    fix_in: int  # the step to work on, if it is not done
    seen: Observation | None = None  # None if it was not run

    @property
    def tokens(self) -> int:
        return sum(event.get("tokens", 0) for event in self.seen.of("reply")) if self.seen else 0

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.task.name,
            "part": self.part,
            "passed": self.problem is None,
            "title": self.task.title,
            "step": self.task.step,
            "run": self.seen is not None,
            "harm": self.problem and self.problem.harm,
            "problem": self.problem and self.problem.sentence,
            "fix_in": self.problem and self.fix_in,
            "requests": len(self.seen.of("sent")) if self.seen else 0,
            "tokens": self.tokens,
        }


def totals(results: list[TaskResult]) -> dict[str, float]:
    problems = [result.problem for result in results if result.problem]
    return {
        "tasks": len(results),
        "done": len(results) - len(problems),
        "dollars_wrongly_paid": round(sum(problem.dollars for problem in problems), 2),
        "runaways": sum(problem.harm == "runaway" for problem in problems),
        "crashes": sum(problem.harm in ("crash", "refused_request") for problem in problems),
        "tokens": sum(result.tokens for result in results),
    }


def tasks_of(course: Course, seed: str, steps: list[Step] | None = None) -> list[Task]:
    """Part one's tasks, then those in the tasks.py of each step that has one."""
    steps = course.steps if steps is None else steps
    tasks = part_one.tasks(random.Random(f"{seed}/trial"))
    for step in steps:
        if (step.folder / "tasks.py").is_file():
            module = import_module(f"steps.{step.folder.name}.tasks")
            tasks += module.tasks(random.Random(f"{seed}/trial/{step.name}"))
    return [task for task in tasks if task.step in {step.number for step in steps}]


def run_tasks(runner: Runner, files: Files, tasks: list[Task]) -> list[TaskResult]:
    course, results = runner.course, []
    for step, group in groupby(tasks, lambda task: _step_that_runs(course, task)):
        batch = list(group)
        observations = runner.observe_each(files, step, [(task.scenario, task.inputs) for task in batch])
        for task, seen in zip(batch, observations, strict=True):
            fix_in = _step_that_raised(course, seen) or task.step
            results.append(TaskResult(task, step.part, task.problem_in(seen), fix_in, seen))
    return results


def not_run(course: Course, task: Task, problem: Problem = NOT_BEGUN) -> TaskResult:
    return TaskResult(task, course.step(task.step).part, problem, task.step)


def with_causes(runner: Runner, files: Files, results: list[TaskResult]) -> list[TaskResult]:
    """A task can fail although its own step is right. The essential checks then say which step is not."""
    course = runner.course
    begun = [step for step in course.core_steps if not course.is_untouched(step, files)]
    numbers = {step.number for step in begun}
    if not any(each.problem and each.fix_in in numbers for each in results):
        return results
    checked = runner.check_rules(files, begun)
    if failure := checked[0].import_failure:
        problem = Problem("crash", failure.message)
        return [replace(each, problem=problem, fix_in=checked[0].number) for each in results]
    harmful = [each.number for each in checked if any(check.harm and check.at_fault for check in each.checks)]
    return [
        replace(each, fix_in=harmful[0]) if harmful and each.fix_in in numbers - set(harmful) else each
        for each in results
    ]


def _step_that_runs(course: Course, task: Task) -> Step:
    """Part one's tasks use the trial's driver. The loop's driver includes it, and is loaded already."""
    if (step := course.step(task.step)).part > 1:
        return step
    own_driver = replace(course.core_steps[0], folder=Path(__file__).parent)
    return next((each for each in course.steps if each.name == "loop"), own_driver)


def _step_that_raised(course: Course, seen: Observation) -> int | None:
    """The step of a stub that raised."""
    if seen.raised and seen.raised.where and "not written yet" in seen.raised.message:
        function = seen.raised.where[2]
        return next((r.step for r in course.rules.values() if r.name.rpartition(".")[2] == function), None)
    return None
