"""Plays tasks with a real model. A worker has no network, so the learner's code runs in this process."""

import contextlib
import sys

import click

from grader.api.commands import Course, Files, InputError, Runner
from steps.trial.desk.day import MOST_REQUESTS
from steps.trial.desk.part import PART
from steps.trial.examiner import Examiner
from steps.trial.part import Task
from steps.trial.report import Report, TaskResult


def play_live(course: Course, files: Files, plays: list[tuple[Task, str]]) -> Report:
    """Each play is a task and a seed. Tasks that need a staged fault are left out."""
    from live import Endpoint
    from steps.trial.desk.real_model import model_name

    if not (plays := [(task, seed) for task, seed in plays if task.can_be_live]):
        raise InputError(
            "Those tasks need a fault that only the simulated model can stage. Leave out --live."
        )
    try:
        url = Endpoint().client.base_url.copy_with(userinfo=b"")
    except ValueError as error:
        raise InputError(str(error).replace("use --scripted loop", "leave out --live")) from None
    most = MOST_REQUESTS * sum(len(PART.build(task.recipe, seed).visits) for task, seed in plays)
    click.echo(
        f"{len(plays)} tasks go to {model_name()} at {url}. That costs at most {most} requests.", err=True
    )
    if sys.stdin.isatty():
        click.confirm("Go on?", default=True, abort=True, err=True)

    report = Report(model_name())
    with Runner(course, debug=True) as runner, contextlib.redirect_stdout(sys.stderr):
        for task, seed in plays:
            with contextlib.closing(runner.session(files, seed)) as session:
                examiner = Examiner(session, PART, PART.steps_in_play(course.core_steps))
                seen, findings = examiner.play(task.recipe, live=True)
            if findings and (faults := seen.of("endpoint")):
                raise InputError(faults[-1]["text"])
            click.echo(f"{task.name}: {'not done' if findings else 'done'}", err=True)
            report.tasks.append(TaskResult(task, 1, task.step, seen, findings))
    return report
