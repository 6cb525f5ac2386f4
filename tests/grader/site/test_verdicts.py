"""A check in the browser says what the command line says, whatever the learner's code does."""

import re

import pytest

from tests.helpers import AGENT, COURSE, KEY, STARTER, agentlab, in_step, on_import, write_files
from tests.mistakes import names_in, with_mistake

pytestmark = pytest.mark.slow
STEPS = COURSE.steps_of(1)
SAMPLE = names_in(STEPS)[::17]


def bare(text):
    """Without what only lays it out."""
    return re.sub(r"[\s`█░]", "", text.replace("Passes: ", "✓").replace("Fails: ", "✗"))


def verdicts(regular, lab, step, files):
    """The page's and the terminal's, without the commands, which are buttons on the page."""
    regular.go_to(f"step-{step.number}")
    for file in step.files:
        regular.load(file, files[file])
    regular.check()
    shown = bare("".join(regular.page.locator("#output :is(.line, .marks)").all_text_contents()))
    passes = "done" in regular.page.get_attribute("#steps [aria-current]", "class")
    write_files(lab, {file: files[file] for file in step.files})
    printed = agentlab("check", step.number, cwd=lab, status=int(not passes), env={"COLUMNS": "2000"})
    return shown, bare(re.sub(r"(?m)^.*(agentlab|-m grader) .*$", "", printed))


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
def test_the_key_and_the_starter(regular, lab, step):
    for files, words in ((COURSE.solved(), "checks pass"), (COURSE.starter(), "not written yet")):
        shown, printed = verdicts(regular, lab, step, files)
        assert shown == printed and bare(words) in shown


@pytest.mark.parametrize("name", SAMPLE)
def test_a_mistake(regular, lab, name):
    shown, printed = verdicts(regular, lab, *with_mistake(COURSE, name))
    assert shown == printed and "✗" in shown


def line_of(source, text):
    return source[: source.index(text.encode())].count(b"\n") + 1


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("while True: pass", "while True: pass", "endless loop"),
        (
            "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
            "",
            "endless loop",
        ),
        ("max(iter(int, 1))", "", "endless loop"),
        ("return parse_tool_calls(message)", "return parse_tool_calls(message)", "RecursionError"),
        ("input()", "input()", "EOFError"),
        ("import threading; threading.Thread().start()", "import threading;", "needs threads"),
        ("import os; os._exit(1)", "", "Your work is safe"),
    ],
    ids=["loop", "loop that catches", "loop in C", "recursion", "input", "thread", "exit"],
)
def test_code_that_does_not_return_is_stopped_and_the_next_check_works(regular, code, line, words):
    regular.go_to("step-1")
    regular.load(AGENT, source := in_step(1, code))
    said = regular.check()
    assert words in said
    assert not line or f"{AGENT}:{line_of(source, line)}" in said
    regular.load(AGENT, KEY)
    assert "checks pass" in regular.check()


def test_what_the_code_prints_and_raises_stays_text(regular):
    markup = "<img id=planted src=x>"
    regular.go_to("step-1")
    regular.load(AGENT, in_step(1, f"print({markup!r}); raise ValueError({markup!r})"))
    assert markup in regular.check()
    regular.run("Show it on the timeline")
    regular.page.click(".moment[data-kind=printed]")
    assert markup in regular.page.inner_text(".detail")
    assert regular.page.locator("#planted").count() == 0


@pytest.mark.parametrize(
    ("code", "is_portable"),
    [
        ('''x = f"{dict(a=1)["a"]}"''', False),
        (r'''x = f"{'\n'.join([])}"''', False),
        ('x = f"{1 +\n1}"', False),
        ("type Name = str", False),
        (r'''x = f"{dict(a=1)['a']:>{2}}\n" f"""{"a"}""" "b"''', True),
    ],
)
def test_syntax_that_a_grade_may_not_read_is_refused(regular, code, is_portable):
    regular.go_to("step-1")
    regular.load(AGENT, source := on_import(code))
    assert ("checks pass." if is_portable else f"{AGENT}:{line_of(source, code)}") in regular.check()


def test_an_import_that_a_grade_refuses_is_refused(regular):
    regular.go_to("step-1")
    regular.load(AGENT, on_import("import js"))
    assert "No module named 'js' may be imported" in regular.check()


def test_a_step_that_needs_threads_breaks_no_promise_of_a_later_one(regular):
    regular.load(AGENT, STARTER)
    for file in ("lab/production/parallel.py", COURSE.step(28).file, AGENT):
        regular.load(file, COURSE.solved()[file])
    regular.go_to("step-28")
    said = regular.check()
    assert "checks pass" in said and "Fails" not in said
