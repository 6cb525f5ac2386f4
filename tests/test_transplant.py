"""`reset` and `solve` change one step of a learner's file, and no other byte."""

import ast
import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course import Course
from grader.course.transplant import transplant
from grader.errors import InputError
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
@pytest.mark.parametrize("step", COURSE.steps_of(1), ids=lambda step: step.folder.name)
def test_solve_and_reset_change_their_own_step_alone(lab, step, style):
    others = [other.number for other in COURSE.steps if other != step]
    without, whole = (STYLES[style](COURSE.solved(numbers)[step.file]) for numbers in (others, None))
    assert rewritten(lab, without, step.number, solve=True) == whole
    assert rewritten(lab, whole, step.number, solve=False) == without
    backups = sorted((lab / ".agentlab/backups").iterdir())
    assert [backup.read_bytes() for backup in backups] == [without, whole]


@pytest.mark.parametrize("step", COURSE.steps_of(2), ids=lambda step: step.name)
def test_a_step_of_part_two_is_solved_with_its_helpers_and_reset(lab, step):
    def code_in(source):
        return sorted(map(ast.dump, ast.parse(source).body))

    starter, key = COURSE.starter()[step.file], COURSE.solved()[step.file]
    assert rewritten(lab, starter, step.name, solve=True) == key
    assert rewritten(lab, key, step.name, solve=False) == starter

    solved = rewritten(lab, STYLES["Windows"](starter + b"mine = 1\n"), step.name, solve=True)
    assert code_in(solved) == code_in(key + b"mine = 1\n") and b"# TODO" not in solved
    back = rewritten(lab, solved, step.name, solve=False)
    assert COURSE.is_untouched(step, {step.file: back}) and b"mine = 1" in back


@pytest.mark.parametrize("style", ["beginner", "functional", "objects"])
@pytest.mark.slow
def test_any_step_can_be_solved_in_a_file_of_another_style(lab, runner, style):
    source = (ROOT / "tests/solutions" / style / "agent.py").read_bytes()
    for step in COURSE.core_steps:
        files = {AGENT: rewritten(lab, source, step.number, solve=True)}
        assert failures(runner.check(files, [step])) == []


@pytest.mark.slow
def test_solve_needs_no_comments_and_restores_imports_and_deleted_functions(lab, runner):
    source = re.sub(rb"(?m)^ *# TODO.*\n|^import (math|jsonschema|time)\n", b"", stage(2))
    source = source[: source.index(b"def check_policy")] + source[source.index(b"if __name__") :]
    for number in range(3, 8):
        source = rewritten(lab, source, number, solve=True)
    assert failures(runner.check({AGENT: source}, COURSE.core_steps)) == []


@pytest.mark.parametrize(
    "damage", ["while True", "while (True:", "while True:\nprint(1)", "while True:\n\tx = '"], ids=range(4)
)
def test_reset_fixes_a_step_that_does_not_parse(lab, damage):
    assert rewritten(lab, edited(stage(3), "while True:", damage), 3, solve=False) == stage(2)


UNRELATED = [
    "limit = 3",
    "print('loaded')",
    "for name in 'ab':\n    print(name)",
    "try:\n    import tomllib\nexcept ImportError:\n    pass",
    "names = [\n    'a',\n]",
    "total = (1 +\n    2)",
    "a = 1\nif a:\n    b = 2",
    "for name in 'ab'\n    print(name)",
    "unclosed = (",
]


@given(
    st.sampled_from(
        ["return [", "return (1,", "if True", "x = '", 'x = """', "x = 1\nprint(x)\n    y = 2", "pass"]
    ),
    st.lists(st.sampled_from(UNRELATED), min_size=1, max_size=3),
    st.sampled_from(["\n", "\n\n\n", "\n# mine\n"]),
)
def test_reset_keeps_the_code_after_a_function_that_does_not_parse(damage, unrelated, gap):
    own = gap + gap.join(unrelated)
    broken = edited(STARTER, "# TODO step 1\n    raise todo(1)", damage + own)
    assert transplant(broken, STARTER, ["parse_tool_calls"]) == edited(STARTER, "todo(1)", "todo(1)" + own)


def test_reset_takes_all_of_a_function_whose_string_has_lines_at_the_margin():
    source = edited(STARTER, "raise todo(1)", 'return """\nat the margin\n\nagain\n"""') + b"while\n"
    assert transplant(source, STARTER, ["parse_tool_calls"]) == STARTER + b"while\n"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (STARTER.decode().encode("utf-16"), "UTF-16"),
        (b"{\\rtf1\\ansi def}", "RTF"),
        (b"while True\n", "syntax error"),
    ],
    ids=range(3),
)
@pytest.mark.parametrize("solve", [False, True])
def test_a_file_with_no_place_for_the_step_is_left_alone(lab, source, said, solve):
    with pytest.raises(InputError, match=said):
        rewritten(lab, source, 1, solve)
    assert (lab / AGENT).read_bytes() == source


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
