"""What a learner sees when a step passes, and when the last one does: their agent in the course's trial."""

from grader.checking.runner import Runner
from grader.course import Files, Step
from grader.course.commands import module_for
from grader.learner.overview import show_what_is_next


def show_gain(runner: Runner, files: Files, step: Step) -> None:
    if "trial" in runner.course.settings.commands:
        module_for(runner.course, "trial").show_gain(runner, files, step)


def show_last_screen(runner: Runner, files: Files) -> None:
    course = runner.course
    if not ("trial" in course.settings.commands and module_for(course, "trial").show_trial(runner, files)):
        show_what_is_next(course)
