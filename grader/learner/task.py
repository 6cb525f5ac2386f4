"""What a learner is asked to write next: a step's rules, or those of one of its stages."""

import re

from grader.checking.outcomes import StepResult
from grader.course import Course, Files, Step
from grader.course.definitions import RULE, readable_definitions
from grader.terminal import program, say, say_command, say_labelled


def stage_reached(step: Step, result: StepResult) -> int:
    """The first stage that fails, or 0 if there is none. A check with no stage belongs to the last."""
    return min((check.stage or len(step.stages) for check in result.failed), default=0) if step.stages else 0


def stage_is_untouched(course: Course, result: StepResult, stage: int) -> bool:
    """Whether the earlier stages pass, and every rule of this one is still broken."""
    step = course.step(result.number)
    texts = _docstrings(course, step, stage).values()
    rules = {number for text in texts for number, _ in RULE.findall(text)}
    broken = {check.rule for check in result.failed if check.stage == stage}
    return stage > 1 and bool(rules) and rules <= broken


def show_task(course: Course, step: Step, files: Files, stage: int) -> None:
    for name, text in _docstrings(course, step, stage).items():
        say()
        say((course.place_of(name, step, files), "cyan"), indent=2)
        if text.startswith("Stage "):
            say(" ".join(text.partition("\n\n")[0].split()), indent=2)
        for number, rule in RULE.findall(text):
            say_labelled((number, "dim"), " ".join(rule.split()), indent=2, width=5)
    say()
    say_command("Read first:", f"{program()} lesson {step.number}")
    say_command("Stuck?     ", f"{program()} hint {step.number}")


def _docstrings(course: Course, step: Step, stage: int) -> dict[str, str]:
    """Of each stub. Where one has a part that opens with "Stage N:", only that part."""
    stubs = readable_definitions(course.starter_path(step.file).read_bytes())
    texts = {name: stubs[name].docstring for name in course.names_of(step)}
    part = re.compile(rf"(?ms)^Stage {stage}:.*?(?=^Stage \d+:|\Z)")
    return {name: found[0] if (found := part.search(text)) else text for name, text in texts.items()}
