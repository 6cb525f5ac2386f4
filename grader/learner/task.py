"""What a learner is asked to write next: a step's rules, or those of one of its stages."""

import ast
import re

from grader.checking.outcomes import Outcome, StepResult
from grader.course import Course, Files, Step
from grader.course.definitions import RULE, readable_definitions
from grader.terminal import program, say, say_command, say_labelled

NAME_IN_BACKTICKS = re.compile(r"`(?:\w+\.)?(\w+)[`(]")  # "steps" in `result.steps`


def stages_passed(step: Step, result: StepResult) -> int:
    return min((_stage_of(check, step) for check in result.failed), default=1) - 1


def without_unwritten_stages(course: Course, result: StepResult, files: Files) -> StepResult:
    """Only the checks of the stages that the learner has begun."""
    step = course.step(result.number)
    written = len(step.stages)
    while written > 1 and not _is_begun(course, result, files, written):
        written -= 1
    return StepResult(step.number, [c for c in result.checks if _stage_of(c, step) <= max(written, 1)])


def _stage_of(check: Outcome, step: Step) -> int:
    """A check with no stage belongs to the last."""
    return check.stage or max(len(step.stages), 1)


def _is_begun(course: Course, result: StepResult, files: Files, stage: int) -> bool:
    """Whether one of the stage's rules is kept, or the code uses several of the attributes that it names.

    One mistake can break all of a stage's rules, so failures alone do not show that it is unwritten.
    """
    step = course.step(result.number)
    text = "\n".join(_docstrings(course, step, stage).values())
    if not {number for number, _ in RULE.findall(text)} <= {check.rule for check in result.failed}:
        return True
    earlier = "\n".join(part for n in range(1, stage) for part in _docstrings(course, step, n).values())
    named = set(NAME_IN_BACKTICKS.findall(text)) - set(NAME_IN_BACKTICKS.findall(earlier))
    own = readable_definitions(files.get(step.file, b""))
    nodes = (node for name in course.names_of(step) if name in own for node in own[name].nodes)
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return len(named & used) > 1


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
    stubs = course.stubs_in(step.file)
    texts = {name: stubs[name].docstring for name in course.names_of(step)}
    part = re.compile(rf"(?ms)^Stage {stage}:.*?(?=^Stage \d+:|\Z)")
    return {name: found[0] if (found := part.search(text)) else text for name, text in texts.items()}
