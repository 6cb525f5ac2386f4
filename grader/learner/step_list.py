"""The list in `watch` from which a learner chooses a step."""

from rich.text import Text

from grader.course import Course, Step
from grader.learner.output import FAIL, PASS
from grader.learner.overview import Results, part_title
from grader.learner.screen import Page, height
from grader.terminal import inert

KEYS = "up, down or a number: choose  enter: go  esc: back  q quit"


def mark_of(step: Step, results: Results) -> tuple[str, str]:
    if step.number not in results:
        return "·", "dim"
    return PASS if results[step.number].complete else FAIL


class StepList:
    def __init__(self, course: Course, results: Results, chosen: Step) -> None:
        self.course, self.results, self.chosen = course, results, chosen
        self._digits = ""

    def press(self, key: str) -> None:
        steps = self.course.steps
        numbered = {str(step.number): step for step in steps}
        if key.isdigit():
            longer = self._digits + key
            self._digits = longer if any(number.startswith(longer) for number in numbered) else key
            self.chosen = numbered.get(self._digits, self.chosen)
        else:
            move = {"down": 1, "j": 1, "up": -1, "k": -1}.get(key, 0)
            self.chosen, self._digits = steps[(steps.index(self.chosen) + move) % len(steps)], ""

    def page(self) -> Page:
        page, part = Page(), 0
        for step in self.course.steps:
            if step.part != part:
                page.lines.append(Text(inert(part_title(self.course, part := step.part)), "bold"))
            pointer, style = (">", "reverse") if step == self.chosen else (" ", "")
            name = inert(f" {step.number:>2}  {step.title} ")
            page.lines.append(Text.assemble(f"{pointer} ", mark_of(step, self.results), (name, style)))
            if step == self.chosen:
                page.top = max(len(page.lines) - height(), 0)
        return page
