"""Checks the current step on every save. It compares the files' bytes, so it needs no file events."""

import contextlib
from pathlib import Path

from rich.text import Text

from grader.checking.runner import Runner
from grader.course import Course, Step
from grader.course.requirements import missing_requirement
from grader.learner import lessons, output, step_list
from grader.learner.keyboard import single_keys, wait_for_key
from grader.learner.overview import Results, required_steps, show_last_screen
from grader.learner.promises import show_trial_so_far
from grader.learner.screen import Page, draw
from grader.terminal import bar, console, say

POLL_SECONDS = 0.03
KEYS = "h hint  l lesson  s steps  r run again  q quit"
READING_KEYS = "esc: back  h hint  l lesson  s steps  q quit"


def watch(course: Course, first: Step | None) -> None:
    with Runner(course) as runner, single_keys(), console.screen(), contextlib.suppress(KeyboardInterrupt):
        Watcher(runner, first or required_steps(course)[0]).run()


class Watcher:
    def __init__(self, runner: Runner, first: Step) -> None:
        self.runner, self.course = runner, runner.course
        self.required = required_steps(self.course)
        self.files = self.course.working_copy()
        self.first = self.current = first
        self.results: Results = {}
        self.verdict = self.page = Page()  # `page` is on the screen: the verdict, a lesson or a hint
        self.choosing: step_list.StepList | None = None
        self.stays = False  # on a step that the learner chose, although it passes

    @property
    def steps(self) -> list[Step]:
        """The steps that belong with the current one: the required steps, or its part's other steps."""
        if self.current in self.required:
            return self.required
        return [step for step in self.course.steps_of(self.current.part) if step not in self.required]

    @property
    def finished(self) -> bool:
        return self.passes(self.current) and not self.stays

    def run(self) -> None:
        self.check()
        latest, size = self.files, console.size
        while (key := wait_for_key(POLL_SECONDS)) != "q":
            if key or size != console.size:
                size = console.size
                self.press(key)
            previous = latest
            with contextlib.suppress(OSError):  # an editor is replacing the file
                latest = self.course.working_copy()
            if latest == previous and latest != self.files:  # the save has settled
                self.files = latest
                self.check()

    def press(self, key: str) -> None:
        if self.choosing and key == "enter":
            self.first = self.current = self.choosing.chosen
            self.stays = True
            self.check()
        elif key in ("escape", "enter"):
            self.page, self.choosing = self.verdict, None
        elif self.choosing:
            self.choosing.press(key)
        elif key == "s":
            self.choosing = step_list.StepList(self.course, self.results, self.current)
        elif key == "r":
            self.check()
        elif key in ("h", "l"):
            self.page = Page()
            with self.page.writing():
                if key == "h":
                    lessons.show_next_hint(self.course, self.current)
                else:
                    lessons.show_lesson(self.current)
        else:
            self.page.scroll(key)
        self.draw()

    def check(self) -> None:
        """The verdict is drawn first. What takes longer is added to the screen afterwards."""
        self.draw("Checking...")
        worked_on, was_failing = self.current, self.fails(self.current)
        news, rest = Page(), Page()
        with news.writing():
            self.announce(self.move_on())
        if not self.finished and (result := self.results.get(self.current.number)):
            with rest.writing():
                output.show_step(self.course, result, self.files)
        self.show_verdict(news, rest)

        with rest.writing():
            self.check_the_rest()
        if self.finished and self.steps == self.required and all(map(self.passes, self.required)):
            with rest.writing():
                show_last_screen(self.runner, self.files)
        elif was_failing and self.passes(worked_on):
            with news.writing():
                show_trial_so_far(self.runner, self.files, self.results[worked_on.number])
        elif self.fails(self.current):
            with rest.writing():
                show_trial_so_far(self.runner, self.files, self.results[self.current.number])
        self.show_verdict(news, rest)

    def show_verdict(self, news: Page, rest: Page) -> None:
        self.verdict = self.page = Page([*news.lines, *([Text()] if news.lines else []), *rest.lines])
        self.choosing = None
        self.draw()

    def move_on(self) -> list[Step]:
        """Go to the next step that fails, wrapping round. Returns the steps that newly pass."""
        steps = [step for step in self.steps if step.number >= self.first.number]
        start, passed = steps.index(self.current), []
        for step in steps[start:] + steps[:start]:
            self.current, passed_before = step, self.passes(step)
            self.check_one(step)
            if not self.passes(step):
                self.stays = False
                break
            if self.stays:
                break
            passed += [] if passed_before else [step]
        else:
            self.current = steps[-1]
        return passed

    def announce(self, passed: list[Step]) -> None:
        """On one line, with only the last step that passed. The header shows the others."""
        sentences = [f"Step {step.number} passes: {step.title}." for step in passed[-1:]]
        if self.finished:
            sentences.append("All of these steps pass.")
        if sentences:
            say(output.PASS, " ", (" ".join(sentences), "bold green"))

    def check_the_rest(self) -> None:
        """So that the header also shows the steps that were done before the current one."""
        for step in self.steps:
            unknown = step.number not in self.results and step != self.current
            if unknown and not self.course.is_untouched(step, self.files) and not missing_requirement(step):
                self.check_one(step)

    def check_one(self, step: Step) -> None:
        self.results.pop(step.number, None)  # so that no old result is shown if the grader fails
        [self.results[step.number]] = self.runner.check_rules(self.files, [step])

    def passes(self, step: Step) -> bool:
        return step.number in self.results and self.results[step.number].complete

    def fails(self, step: Step) -> bool:
        return step.number in self.results and not self.passes(step)

    def draw(self, status: str = "") -> None:
        if self.choosing:
            draw(self.header(), self.choosing.page(), status or step_list.KEYS)
        else:
            draw(self.header(), self.page, status or (KEYS if self.page is self.verdict else READING_KEYS))

    def header(self) -> Text:
        done = sum(map(self.passes, self.steps))
        header = Text.assemble(bar(done / len(self.steps)), f" {done} of {len(self.steps)} steps ")
        for step in self.steps:
            mark, colour = step_list.mark_of(step, self.results)
            header.append(" ").append(
                f"{mark}{step.number}", f"{colour} reverse" if step == self.current else colour
            )
        return header.append(f"  {Path(self.current.file).name}", "dim")
