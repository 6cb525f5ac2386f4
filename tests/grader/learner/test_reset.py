"""`reset` and `solve` change one step of a learner's file, and no other byte."""

import ast
import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.transplant import transplant
from grader.errors import InputError
from grader.learner.reset import rewritten
from tests.helpers import AGENT, COURSE, KEY, ROOT, STARTER, agentlab, edited, failures, stage

STYLES = {
    "as given": lambda source: source,
    "Windows": lambda source: codecs.BOM_UTF8 + source.replace(b"\n", b"\r\n"),
    "latin-1": lambda source: b"# coding: latin-1\n# caf\xe9\n" + source + b"# no newline at the end",
}


def rewrite(source, number, solve):
    return rewritten(COURSE, COURSE.step(number), source, solve)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("step", COURSE.steps_of(1), ids=lambda step: step.folder.name)
def test_solve_and_reset_change_their_own_step_alone(step, style):
    others = [other.number for other in COURSE.steps if other != step]
    without, whole = (STYLES[style](COURSE.solved(numbers)[step.file]) for numbers in (others, None))
    assert rewrite(without, step.number, solve=True) == whole
    assert rewrite(whole, step.number, solve=False) == without


@pytest.mark.parametrize("step", COURSE.steps_of(2), ids=lambda step: step.name)
def test_a_step_of_part_two_is_solved_with_its_helpers_and_reset(step):
    def code_in(source):
        return sorted(map(ast.dump, ast.parse(source).body))

    starter, key = COURSE.starter()[step.file], COURSE.solved()[step.file]
    assert rewrite(starter, step.name, solve=True) == key
    assert rewrite(key, step.name, solve=False) == starter

    solved = rewrite(STYLES["Windows"](starter + b"mine = 1\n"), step.name, solve=True)
    assert code_in(solved) == code_in(key + b"mine = 1\n") and b"# TODO" not in solved
    back = rewrite(solved, step.name, solve=False)
    assert COURSE.is_untouched(step, {step.file: back}) and b"mine = 1" in back


@pytest.mark.parametrize("style", ["beginner", "functional", "objects"])
@pytest.mark.slow
def test_any_step_can_be_solved_in_a_file_of_another_style(runner, style):
    source = (ROOT / "tests/solutions" / style / "agent.py").read_bytes()
    for step in COURSE.core_steps:
        files = {AGENT: rewrite(source, step.number, solve=True)}
        assert failures(runner.check(files, [step])) == []


@pytest.mark.slow
def test_solve_needs_no_comments_and_restores_imports_and_deleted_functions(runner):
    source = re.sub(rb"(?m)^ *# TODO.*\n|^import (math|jsonschema|time)\n", b"", stage(2))
    source = source[: source.index(b"def check_policy")] + source[source.index(b"if __name__") :]
    for number in range(3, 8):
        source = rewrite(source, number, solve=True)
    assert failures(runner.check({AGENT: source}, COURSE.core_steps)) == []


@pytest.mark.parametrize("damage", ["while True", "while (True:", "while True:\n\tx = '"], ids=range(3))
def test_reset_fixes_a_step_that_does_not_parse(damage):
    assert rewrite(edited(stage(3), "while True:", damage), 3, solve=False) == stage(2)


@pytest.mark.parametrize("indent", [" ", "  ", "    ", "\t"])
@pytest.mark.parametrize(("number", "following"), [(5, "check_policy"), (3, "over_budget")])
def test_a_stray_space_before_the_next_function_does_not_cost_it(number, following, indent):
    mine = edited(KEY, f"def {following}", f"{indent}def {following}")
    others = COURSE.solved({1, 2, 3, 4, 5, 6, 7} - {number})[AGENT]
    try:
        assert rewrite(mine, number, solve=False) == edited(
            others, f"def {following}", f"{indent}def {following}"
        )
    except InputError as error:
        assert following in str(error) or "Fix that line first" in str(error)


@pytest.mark.parametrize(
    "following",
    [
        "    return 1\n\n\n# def mine():\n    return 2",
        "    pass\n\n    @cache\ndef mine(): ...",
        "    pass\n\n    if __name__:\n    1",
    ],
)
def test_code_that_ran_into_a_step_is_not_taken_for_part_of_it(following):
    with pytest.raises(InputError, match="seems to have run into parse_tool_calls"):
        rewrite(edited(STARTER, "    raise todo(1)", following), 1, solve=False)


def test_a_stub_that_is_left_below_the_learners_code_goes_with_it():
    assert (
        rewrite(edited(STARTER, "# TODO step 1", "return []\n\n    # TODO step 1"), 1, solve=False) == STARTER
    )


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
def test_a_file_with_no_place_for_the_step_is_refused(source, said, solve):
    with pytest.raises(InputError, match=said):
        rewrite(source, 1, solve)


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
    assert (solved_lab / ".agentlab/backups/agent.py.1.bak").read_bytes() == KEY


def test_a_refusal_changes_nothing(lab):
    (lab / AGENT).write_bytes(b"while True\n")
    assert "Nothing was changed" in agentlab("reset", 1, "--yes", cwd=lab, status=2)
    assert (lab / AGENT).read_bytes() == b"while True\n"


@settings(max_examples=15)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), max_size=20), st.integers(1, 7))
def test_a_learners_own_text_survives(note, number):
    def annotated(source):
        return source.replace(b"\n\n\ndef ", f"\n\n# {note}\ndef ".encode())

    names = COURSE.names_of(COURSE.step(number))
    assert transplant(annotated(stage(number)), STARTER, names) == annotated(stage(number - 1))
