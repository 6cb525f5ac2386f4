"""`agentlab trial`, and what `check` and `watch` show of the trial."""

import contextlib
import json
import shlex
import sys
from dataclasses import replace

import click

from grader.checking.launchers import missing_requirement
from grader.checking.outcomes import PUBLIC_SEED
from grader.checking.runner import Runner
from grader.course import Course, Files, Step
from grader.errors import InputError
from grader.terminal import error_console, program, say, say_command
from steps.trial import day, screen
from steps.trial.day import TaskResult
from steps.trial.outcomes import Problem, Task

SIMULATED = "simulated model"


def trial(runner: Runner, files: Files, only: str | None, seed: str, as_json: bool, live: bool) -> bool:
    """Whether part one's tasks are all done, or else the tasks that `only` names."""
    course = runner.course
    tasks = _chosen(course, day.tasks_of(course, seed), only)
    if live:
        model, results = run_live(course, files, tasks)
    else:
        model, results = SIMULATED, _run(runner, files, tasks, even_if_not_begun=bool(only))

    if as_json:
        summary = {"format_version": day.FORMAT_VERSION, "seed": seed, "model": model}
        first = day.totals([result for result in results if result.part == 1])
        click.echo(
            json.dumps({**summary, "part_one": first, "tasks": [r.to_json() for r in results]}, indent=1)
        )
    elif only == results[0].task.name:
        screen.show_task(results[0], model)
    else:
        options = " --live" * live + (f" --seed {shlex.quote(seed)}" if seed != PUBLIC_SEED else "")
        screen.show_day(course, results, model, options)
        if not only and not live:
            screen.show_next(course, files, results)
    return not any(result.problem for result in results if only or result.part == 1)


def show_gain(runner: Runner, files: Files, step: Step) -> None:
    """For a step that passes. Only its own tasks are run, which all fail without it."""
    results = day.run_tasks(runner, files, day.tasks_of(runner.course, PUBLIC_SEED, [step]))
    if done := [result.task.name for result in results if not result.problem]:
        count = f"{len(done)} more task{'s' * (len(done) != 1)}"
        say((f"In the trial, your agent now does {count}: ", "green"), f"{', '.join(done)}.")
        say_command("See the whole day:", f"{program()} trial")


def show_trial(runner: Runner, files: Files) -> bool:
    """The last screen of the course. Returns whether the course has one."""
    if has_tasks := bool(day.tasks_of(runner.course, PUBLIC_SEED)):
        trial(runner, files, None, PUBLIC_SEED, as_json=False, live=False)
    return has_tasks


def _chosen(course: Course, tasks: list[Task], only: str | None) -> list[Task]:
    if not tasks:
        raise InputError("The trial's tasks begin at step 3, and your course has none of their steps.")
    if not only:
        return tasks
    with contextlib.suppress(InputError):
        if chosen := [t for t in tasks if t.name == only] or [
            t for t in tasks if t.step == course.step(only).number
        ]:
            return chosen
    names = ", ".join(task.name for task in tasks)
    raise InputError(f"The trial has no task {only!r}, and no task of such a step. Its tasks are: {names}.")


def _run(runner: Runner, files: Files, tasks: list[Task], even_if_not_begun: bool) -> list[TaskResult]:
    course, results = runner.course, {}
    for task in tasks:
        step = course.step(task.step)
        if step.part > 1 and course.is_untouched(step, files) and not even_if_not_begun:
            results[task.name] = day.not_run(course, task)
        elif advice := missing_requirement(step):
            error_console.print(advice)
            results[task.name] = day.not_run(course, task, Problem(None, advice))
    ran = day.run_tasks(runner, files, [task for task in tasks if task.name not in results])
    results.update({result.task.name: result for result in day.with_causes(runner, files, ran)})
    return [results[task.name] for task in tasks]


def run_live(course: Course, files: Files, tasks: list[Task]) -> tuple[str, list[TaskResult]]:
    """The model's name, and the results. A worker has no network, so the code runs in this process."""
    from live import Endpoint
    from steps.trial.live import model_name

    tasks = [replace(task, inputs={**task.inputs, "live": True}) for task in tasks if task.live_requests]
    if not tasks:
        raise InputError(
            "Those tasks need a fault that only the simulated model can stage. Leave out --live."
        )
    try:
        url = Endpoint().client.base_url.copy_with(userinfo=b"")
    except ValueError as error:
        raise InputError(str(error).replace("use --scripted loop", "leave out --live")) from None
    most = sum(task.live_requests for task in tasks)
    click.echo(
        f"{len(tasks)} tasks go to {model_name()} at {url}. That costs at most {most} requests.", err=True
    )
    if sys.stdin.isatty():
        click.confirm("Go on?", default=True, abort=True, err=True)

    results = []
    with Runner(course, debug=True) as runner, contextlib.redirect_stdout(sys.stderr):
        for task in tasks:
            [result] = day.run_tasks(runner, files, [task])
            if result.problem and result.seen and (faults := result.seen.of("endpoint")):
                raise InputError(faults[-1]["text"])
            click.echo(f"{task.name}: {'not done' if result.problem else 'done'}", err=True)
            results.append(result)
    return model_name(), results
