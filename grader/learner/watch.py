"""Checks the current step on every save. It compares the files' bytes, so it needs no file events."""

import contextlib

from grader.checking.outcomes import StepResult
from grader.checking.runner import Runner
from grader.course import Course, Files, Step
from grader.errors import GraderError
from grader.learner import lessons, output
from grader.learner.keyboard import single_keys, wait_for_key
from grader.terminal import console, program, say, say_command

POLL_SECONDS = 0.03


def watch(course: Course, first: Step | None) -> None:
    steps = course.core_steps
    if first:
        steps = [s for s in course.steps if s.elective == first.elective and s.number >= first.number]
    with Runner(course) as runner, single_keys(), contextlib.suppress(KeyboardInterrupt):
        Watcher(runner, steps).run()


class Watcher:
    def __init__(self, runner: Runner, steps: list[Step]) -> None:
        self.runner, self.course, self.steps = runner, runner.course, steps
        self.current = steps[0]

    def run(self) -> None:
        checked = latest = self.course.working_copy()
        self.check(checked)
        while (key := wait_for_key(POLL_SECONDS)) != "q":
            if key == "h":
                lessons.show_next_hint(self.course, self.current)
            elif key == "l":
                lessons.show_lesson(self.current)
            if key in ("h", "l"):
                self.show_keys()
            previous = latest
            with contextlib.suppress(OSError):  # an editor is replacing the file
                latest = self.course.working_copy()
            if latest == previous and (latest != checked or key == "r"):  # the save has settled
                checked = latest
                self.check(checked)

    def check(self, files: Files) -> None:
        console.clear()
        try:
            if failing := self.advance(files):
                output.show_step(self.course, failing, files, in_full=1)
            else:
                self.congratulate()
        except GraderError as error:
            say(str(error))
        self.show_keys()

    def advance(self, files: Files) -> StepResult | None:
        """Move to the first step that fails: from here on, then among the earlier ones again."""
        start = self.steps.index(self.current)
        for step in self.steps[start:] + self.steps[:start]:
            self.current = step
            [result] = self.runner.check(files, [step])
            if not result.complete:
                return result
            say(output.PASS, f" Step {step.number} passes: {step.title}")
        self.current = self.steps[-1]
        return None

    def congratulate(self) -> None:
        say()
        say_command("All of these steps pass. To hand them in:", f"{program()} submit")
        if later := [step for step in self.course.steps if step.number > self.current.number]:
            say_command("For the electives:", f"{program()} watch {later[0].number}")

    def show_keys(self) -> None:
        say()
        say((f"Watching {self.current.file}.  h hint  l lesson  r run again  q quit", "dim"))
