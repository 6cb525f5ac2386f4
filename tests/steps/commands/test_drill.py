import ast
import difflib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.definitions import definitions_in
from steps.drills.edits import edits_in
from steps.drills.planting import plant
from tests.helpers import AGENT, COURSE, KEY, STYLES, agentlab, solution, stage, unwrapped, write_files

CORE = COURSE.core_steps


def lines_changed(before, after):
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines(), autojunk=False)
    return sum(max(b - a, d - c) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal")


def edits_of(source, name):
    return list(edits_in(source, definitions_in(source)[name]))


@settings(max_examples=12)
@given(
    st.sampled_from(["over_budget", "check_policy", "dispatch"]),
    st.sampled_from([b"\n", b"\r\n"]),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
)
def test_a_file_gives_the_same_edits_however_it_was_saved(name, newline, mark):
    name = next(each for each in definitions_in(KEY) if each.endswith(name))
    saved = mark + KEY.replace(b"\n", newline)
    plain = [edit.source for edit in edits_of(KEY, name)]
    assert plain
    assert [e.source for e in edits_of(saved, name)] == [mark + e.replace(b"\n", newline) for e in plain]


def test_an_edit_keeps_the_rest_of_its_line():
    source = 'def f(a):\n    return ("é€", a >= 3)  # naïve\n'.encode()
    assert '    return ("é€", a > 3)  # naïve' in [edit.now for edit in edits_of(source, "f")]


@pytest.mark.parametrize(("style", "number"), list(zip(STYLES, [6, 4, 5, 3], strict=True)))
def test_any_style_gets_a_small_bug_that_breaks_a_promise(runner, style, number):
    files = solution(style)
    bug = plant(runner, files, COURSE.step(number), CORE, "a", lambda: None)
    assert [file for file in files if files[file] != bug.files[file]] == [bug.file]
    assert ast.parse(bug.files[bug.file]) and 1 <= lines_changed(files[bug.file], bug.files[bug.file]) <= 3
    assert any(result.breaches for result in runner.check(bug.files, CORE, "a"))
    assert bug.function not in bug.symptom


def test_the_seed_chooses_the_bug(runner):
    files = {AGENT: stage(2)}
    bugs = [plant(runner, files, CORE[1], CORE[:2], seed, lambda: None).files[AGENT] for seed in "abcda"]
    assert bugs[0] == bugs[-1] and len(set(bugs)) > 1


@pytest.mark.slow
def test_a_drill_from_the_symptom_to_the_fix(solved_lab):
    def drill(*arguments, status=0):
        return unwrapped(agentlab("drill", *arguments, cwd=solved_lab, status=status))

    copy = solved_lab / "drill/agent.py"
    said = drill(6, "--seed", 1)
    symptom = json.loads((solved_lab / "drill/drill.json").read_bytes())["symptom"]
    assert symptom in said and "check_policy" not in said
    assert (solved_lab / AGENT).read_bytes() == KEY != copy.read_bytes()
    assert "request 1" in drill("--replay")
    assert "It still happens" in drill("--check", status=1)
    hints = [drill("--hint") for _ in range(3)]
    assert "check_policy" not in hints[0] and "Look in check_policy" in hints[1]
    assert re.search(r"line \d+ of drill.agent.py", hints[2])

    copy.write_bytes(b"def (")
    assert "agent.py" in drill("--check", status=1)
    assert "has work of yours" in drill(status=2)
    copy.write_bytes(KEY)
    assert "Fixed" in drill("--check")
    assert "with one bug in it" in drill(4, "--seed", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([3], "Step 3 does not pass yet"),
        ([23], "Drills are for the steps in lab/agent.py"),
        (["--check"], "There is no drill in drill"),
        ([1, "--out", "lab"], "has work of yours"),
    ],
)
def test_a_drill_that_cannot_be_made_says_why(lab, arguments, message):
    write_files(lab, {AGENT: stage(2)})
    assert message in unwrapped(agentlab("drill", *arguments, cwd=lab, status=2))
    assert (lab / AGENT).read_bytes() == stage(2)
