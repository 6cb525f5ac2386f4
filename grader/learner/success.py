"""What a learner sees when a step passes, and when the last one does: their agent in the course's trial."""

from grader.checking.runner import Runner
from grader.course import Files, Step
from grader.learner.overview import show_what_is_next


def show_gain(runner: Runner, files: Files, step: Step) -> None:
    if trial := runner.course.command_module("trial"):
        trial.show_gain(runner, files, step)


def show_last_screen(runner: Runner, files: Files) -> None:
    if trial := runner.course.command_module("trial"):
        trial.show_trial(runner, files)
    else:
        show_what_is_next(runner.course)
