"""`agentlab trial`, and what `check` and `watch` show of the trial."""

import contextlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import click

from grader.api.commands import (
    PUBLIC_SEED,
    Checker,
    Course,
    Files,
    InputError,
    Runner,
    Step,
    error_console,
    missing_requirement,
    program,
    say,
    say_command,
)
from steps.trial import screen
from steps.trial.blame import breach_of
from steps.trial.coverage import random_recipes
from steps.trial.examiner import Examiner
from steps.trial.live import play_live
from steps.trial.part import PROMISES, Task, parts_for
from steps.trial.report import Report, TaskResult

SIMULATED = "simulated model"


def trial(
    runner: Runner, files: Files, only: str | None, seed: str, as_json: bool, live: bool, days: int = 0
) -> bool:
    """Whether part one keeps its promises, or else whether the tasks or the promise in `only` hold."""
    course = runner.course
    tasks = _chosen(course, None if only in PROMISES else only)
    options = " --live" * live + f" --days {days}" * bool(days)
    options += f" --seed {shlex.quote(seed)}" * (seed != PUBLIC_SEED)
    if live:
        report = play_live(course, files, [(task, seed) for task in tasks])
    else:
        with runner.checking(files, course.step(tasks[0].step), seed) as checker:
            if only in PROMISES and not as_json:
                return _show_promise(checker, only, days)
            report = _play(checker, tasks, days, only_tasks=bool(only) and only not in PROMISES)

    if as_json:
        click.echo(json.dumps(report.to_json(seed), indent=1))
    elif only == tasks[0].name:
        screen.show_task(report.tasks[0], report.model)
    else:
        screen.show_report(course, report, options)
        if not only and not live:
            screen.show_next(course, files, report)
    if only in PROMISES:
        return report.promises[only]
    is_kept = all(course.step(breach.since).part > 1 for breach in report.breaches)
    return is_kept and all(result.is_done for result in report.tasks if only or result.part == 1)


def show_gain(runner: Runner, files: Files, step: Step) -> None:
    """For a step that passes, and keeps the promises. Its tasks all fail without it."""
    if names := [task.name for task in _all_tasks(runner.course) if task.step == step.number]:
        count = f"{len(names)} more task{'s' * (len(names) != 1)}"
        say((f"It now does {count}: ", "green"), f"{', '.join(names)}.")
        say_command("See them all:", f"{program()} trial")


def show_trial(runner: Runner, files: Files) -> bool:
    """The last screen of the course. Returns whether the course has one."""
    if has_tasks := bool(_all_tasks(runner.course)):
        trial(runner, files, None, PUBLIC_SEED, as_json=False, live=False)
    return has_tasks


def _all_tasks(course: Course) -> list[Task]:
    """Of those steps that this course has."""
    tasks = []
    for part in parts_for(course.steps):
        steps = part.steps_in_play(course.steps)
        tasks += [task for task in part.tasks if part.troubles.within(task.recipe, steps) == task.recipe]
    return tasks


def _chosen(course: Course, only: str | None) -> list[Task]:
    if not (tasks := _all_tasks(course)):
        raise InputError("The trial's tasks begin at step 3, and your course has none of their steps.")
    with contextlib.suppress(InputError):
        chosen = [task for task in tasks if only in (None, task.name)]
        if chosen := chosen or [task for task in tasks if task.step == course.step(only).number]:
            return chosen
    names = ", ".join(task.name for task in tasks)
    raise InputError(
        f"The trial has no task or promise {only!r}, and no task of such a step. "
        f"Its promises are: {', '.join(PROMISES)}. Its tasks are: {names}."
    )


def _examiners(checker: Checker, also: list[Task]) -> Iterator[Examiner]:
    """One for each part. An elective takes part once it is begun, or if one of its tasks is asked for."""
    course, files, asked_for = checker.course, checker.session.files, {task.step for task in also}
    steps = []
    for step in course.steps:
        if not step.elective or step.number in asked_for or not course.is_untouched(step, files):
            if advice := missing_requirement(step):
                error_console.print(advice)
            else:
                steps.append(step)
    for part in parts_for(steps):
        yield Examiner(checker.session, part, part.steps_in_play(steps))


def _play(checker: Checker, tasks: list[Task], days: int, only_tasks: bool) -> Report:
    course, report = checker.course, Report(SIMULATED)
    results = {task: TaskResult(task, course.step(task.step).part, task.step) for task in tasks}
    for examiner in _examiners(checker, tasks if only_tasks else []):
        own = [task for task in tasks if task.step in examiner.steps]
        for task in own:
            seen, findings = examiner.play(task.recipe, wire=only_tasks)
            results[task] = replace(results[task], seen=seen, findings=findings)
        failed = [task for task in own if results[task].findings]
        recipes = [task.recipe for task in failed] if only_tasks else examiner.graded_recipes()
        more = islice(random_recipes(examiner.part, examiner.steps, checker.session.seed), days)
        breaches = [breach_of(each, examiner, checker) for each in examiner.examine(recipes, more)]
        for task in failed:
            finding = results[task].findings[0]
            causes = (b.step for b in breaches if finding.breaks(b.promise) and b.since <= task.step)
            results[task] = replace(results[task], fix_in=next(causes, task.step))
        if not only_tasks:
            report.breaches += breaches
            report.days += len(recipes) + days
    report.tasks = list(results.values())
    return report


def _show_promise(checker: Checker, promise: str, days: int) -> bool:
    is_kept = True
    for examiner in _examiners(checker, []):
        more = islice(random_recipes(examiner.part, examiner.steps, checker.session.seed), days)
        for evidence in examiner.examine(examiner.graded_recipes(), more):
            if evidence.promise == promise:
                is_kept = False
                seen, _ = examiner.play(evidence.recipe, wire=True)
                screen.show_evidence(seen, breach_of(evidence, examiner, checker))
    if is_kept:
        say((f"✓ Your agent keeps the {promise} promise on every day of the trial.", "green"))
    return is_kept
