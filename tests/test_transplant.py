"""`reset` and `solve` change one step of a learner's file, and no other byte."""

import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course import Course
from grader.course.transplant import transplant
from grader.learner.reset import rewrite_step
from tests.helpers import AGENT, COURSE, KEY, ROOT, STARTER, agentlab, edited, failures, stage

STYLES = {
    "as given": lambda source: source,
    "Windows": lambda source: codecs.BOM_UTF8 + source.replace(b"\n", b"\r\n"),
    "latin-1": lambda source: b"# coding: latin-1\n# caf\xe9\n" + source + b"# no newline at the end",
}


def rewritten(lab, source, number, solve):
    course = Course(lab)
    (lab / course.step(number).file).write_bytes(source)
    rewrite_step(course, course.step(number), solve=solve, ask=False)
    return (lab / course.step(number).file).read_bytes()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("step", COURSE.steps, ids=lambda step: step.folder.name)
def test_solve_and_reset_change_their_own_step_alone(lab, step, style):
    others = [other.number for other in COURSE.steps if other != step]
    without, whole = (STYLES[style](COURSE.solved(numbers)[step.file]) for numbers in (others, None))
    assert rewritten(lab, without, step.number, solve=True) == whole
    assert rewritten(lab, whole, step.number, solve=False) == without
    backups = sorted((lab / ".agentlab/backups").iterdir())
    assert [backup.read_bytes() for backup in backups] == [without, whole]


@pytest.mark.parametrize("style", ["beginner", "functional", "objects"])
def test_any_step_can_be_solved_in_a_file_of_another_style(lab, runner, style):
    source = (ROOT / "tests/solutions" / style / "agent.py").read_bytes()
    for step in COURSE.core_steps:
        files = {AGENT: rewritten(lab, source, step.number, solve=True)}
        assert failures(runner.check(files, [step])) == []


def test_solve_needs_no_comments_and_restores_imports_and_deleted_functions(lab, runner):
    source = re.sub(rb"(?m)^ *# TODO.*\n|^import (math|jsonschema|time)\n", b"", stage(2))
    source = source[: source.index(b"def check_policy")] + source[source.index(b"if __name__") :]
    for number in range(3, 8):
        source = rewritten(lab, source, number, solve=True)
    assert failures(runner.check({AGENT: source}, COURSE.core_steps)) == []


@pytest.mark.parametrize(
    "damage", ["while True", "while (True:", "while True:\nprint(1)", "while True:\n\tx = '"], ids=range(4)
)
def test_reset_mends_a_step_that_does_not_parse(lab, damage):
    assert rewritten(lab, edited(stage(3), "while True:", damage), 3, solve=False) == stage(2)


def test_a_missing_file_comes_back(lab):
    (lab / AGENT).unlink()
    agentlab("reset", 1, "--yes", cwd=lab)
    assert (lab / AGENT).read_bytes() == STARTER


def test_they_ask_first(solved_lab):
    assert "Replace parse_tool_calls" in agentlab("reset", 1, cwd=solved_lab, typed="n\n", status=1)
    agentlab("reset", 1, cwd=solved_lab, status=1)
    assert (solved_lab / AGENT).read_bytes() == KEY
    assert ".agentlab/backups/agent.py.1.bak" in agentlab("reset", 7, cwd=solved_lab, typed="y\n")
    assert (solved_lab / AGENT).read_bytes() == stage(6)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), max_size=20), st.integers(1, 7))
def test_a_learners_own_text_survives(note, number):
    def annotated(source):
        return source.replace(b"\n\n\ndef ", f"\n\n# {note}\ndef ".encode())

    names = COURSE.names_of(COURSE.step(number))
    assert transplant(annotated(stage(number)), STARTER, names) == annotated(stage(number - 1))
