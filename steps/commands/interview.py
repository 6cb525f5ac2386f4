"""One student's interview: three questions about what their code does, and one planted bug."""

import ast
import random
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice

from grader.api import Observation, where_in
from grader.api.commands import (
    Course,
    Files,
    Interview,
    Item,
    Runner,
    Step,
    StepResult,
    code_of,
    parse,
    source_lines,
)
from steps.drills.planting import AGENT, Bug, agent_files, check_begun_steps, plant
from steps.interviews.questions import KINDS, Question
from steps.trial.desk.part import LOOP

QUESTIONS, DRAWS = 3, 4  # each kind is drawn this often, in case an answer cannot be used
BUGS = 6  # are tried, for one that changes no answer
MARKS = (
    "Says what the code does. Close numbers and their own words will do.",
    "Shows a line that decides it, and says why. It may come before the marked ones.",
)


def prepare(runner: Runner, files: Files, seed: str) -> Interview | str:
    """Or why there is none."""
    course, rng = runner.course, random.Random(seed)
    files = agent_files(course, files)
    with closing(runner.session(files)) as session:
        session.begin(course.step(LOOP))
        if session.import_failure():
            return "agent.py cannot be imported, so there is nothing to run."
    results = check_begun_steps(runner, files)
    begun = [course.step(number) for number in results]
    passing = [step for step in begun if results[step.number].complete]
    chosen: dict[str, tuple[Question, Item]] = {}  # by title, so that no kind is asked twice
    for question in _drawn(rng, begun, passing):
        if question.title not in chosen and (item := asked(runner, files, question)):
            chosen[question.title] = question, item
        if len(chosen) == QUESTIONS:
            break
    else:
        return "Too little of agent.py is written, or its runs do not end."

    questions, items = [pair[0] for pair in chosen.values()], [pair[1] for pair in chosen.values()]
    shown, finding = files, []
    for bug in _bugs(runner, files, passing, {each.step for each in questions}, rng):
        # The bug must not change an answer, or the student would be asked about code that is not theirs.
        again = [item for question in questions if (item := asked(runner, bug.files, question))]
        if [each.answer for each in again] == [each.answer for each in items]:
            shown, items, finding = bug.files, again, [_finding(bug)]
            break
    items = [replace(item, note=_faults(results[q.step])) for item, q in zip(items, questions, strict=True)]
    return Interview(shown, _own_lines(course, shown, begun), items + finding)


def _faults(result: StepResult) -> str:
    if result.complete:
        return ""
    titles = "; ".join(check.title for check in result.failed[:3])
    return f"The student's own step {result.number} fails checks, which this question may not show: {titles}."


def _bugs(
    runner: Runner, files: Files, passing: list[Step], asked_about: set[int], rng: random.Random
) -> Iterator[Bug]:
    """A bug before the loop, or in a step that is asked about, is likely to change an answer."""
    steps = rng.sample(passing, len(passing))
    steps.sort(key=lambda step: (step.number < LOOP, step.number in asked_about))
    for step in islice(cycle(steps), BUGS):
        if bug := plant(runner, files, step, passing, str(rng.random()), lambda: None):
            yield bug


def _drawn(rng: random.Random, begun: list[Step], passing: list[Step]) -> Iterator[Question]:
    """One about a step that fails comes first, if there is one. Then the kinds that run the whole agent."""
    written, passed = ({step.number for step in steps} for steps in (begun, passing))
    for _ in range(DRAWS):
        questions = [kind(rng) for kind in rng.sample(KINDS, len(KINDS))]
        usable = [each for each in questions if {each.step, each.scenario[0]} <= written]
        wrong = [each for each in usable if each.step not in passed][:1]
        yield from sorted(usable, key=lambda each: (each not in wrong, each.step < LOOP))


def asked(runner: Runner, files: Files, question: Question) -> Item | None:
    """With the answer that this code gives, if it gives one."""
    number, scenario, inputs = question.scenario
    with closing(runner.session(files)) as session:
        session.begin(runner.course.step(number))
        seen = session.observe(scenario, inputs)
        events = session.returns_in(seen) or seen.events
    if seen.stopped:
        return None
    if fault := seen.raised:
        answer, places = f"It raises {fault.type}: {fault.message:.150}", [fault.where]
    else:
        try:
            answer, events = question.read(Observation(seen.value, events=events))
        except (LookupError, TypeError):  # the code did too little for this question
            return None
        places = [where_in(event) for event in events]
    lines = list(dict.fromkeys(place[:2] for place in places if place))
    if question.word and not seen.raised:
        own = _own_lines(runner.course, files, [runner.course.step(question.step)])
        lines = [(file, n) for file, n in own if question.word in source_lines(files[file])[n - 1]] or lines
    return Item(question.title, question.text, answer, lines, question.follow_up, MARKS)


def _finding(bug: Bug) -> Item:
    text = "One bug has been put into your code. It changes no answer above, and it causes this report:\n"
    text += f"{bug.symptom}\nFind it, and say how to fix it."
    place = f"line {bug.edit.line}" if bug.edit.now else f"just before line {bug.edit.line}"
    return Item(
        "Find the bug",
        text,
        f"In {bug.function}, {place}. {bug.edit.slip}",
        [(bug.file, bug.edit.line)],
        f"If they are stuck after a minute, say that it is in {bug.function}. Then give at most one mark.",
        ("Finds the place.", "Gives a fix, and says how the bug leads to the report."),
        note=f"The student had written:\n{bug.edit.was}",
    )


def _own_lines(course: Course, files: Files, steps: list[Step]) -> list[tuple[str, int]]:
    """Without docstrings, which state the rules."""
    classes = (node for node in parse(files[AGENT]).body if isinstance(node, ast.ClassDef))
    lines = {(AGENT, node.lineno) for node in classes}
    for step in steps:
        for file, each in (
            found for name in course.names_of(step) for found in code_of(course, files, AGENT, name)
        ):
            texts = (n for n in each.nodes if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))
            prose = {line for node in texts for line in range(node.lineno, (node.end_lineno or 0) + 1)}
            lines |= {
                (file, line) for line in range(each.first_line, each.last_line + 1) if line not in prose
            }
    return sorted(lines)
