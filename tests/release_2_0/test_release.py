"""What 2.0's user docs show still works, and its handouts can be updated."""

import json
import sys

import pytest

from grader.checking.syllabus import read_syllabus
from grader.cli import agentlab as command_group
from grader.course import Course
from grader.course.definitions import imports_in
from grader.course.fingerprints import FINGERPRINTS
from grader.learner.update import update_lab
from tests.helpers import AGENT, COURSE, agentlab, run, unwrapped, write_files, zipped
from tests.release_2_0 import HANDOUT

COMMANDS = {
    "check": "--only --debug --due",
    "trial": "",
    "evals": "",
    "new": "",
    "update": "--yes -y",
    "watch": "",
    "status": "",
    "lesson": "",
    "hint": "",
    "reset": "--yes -y",
    "solve": "--yes -y",
    "replay": "--solution --show-reasoning",
    "trace": "",
    "submit": "--out",
    "grade": "--out --course --seed --gradebook --column --out-of --jobs --require-sandbox --sample",
    "init": "",
    "handout": "--out --course",
    "gradescope": "--out --course --seed --milestone",
    "verify": "--write",
}
AGENT_FLAGS = """--questions --scripted --one-shot --model --max-steps --max-tool-calls --token-budget
    --max-result-chars --retries --temperature --max-tokens --option --timeout --auto-approve --trace --audit
    --out --record --show-reasoning"""
TARGETS = {
    "check-step 3": "check 3",
    "check-step N=3 ARGS=--debug": "check 3 --debug",
    "check": "check",
    "watch 2": "watch 2",
    "status": "status",
    "lesson 1": "lesson 1",
    "hint 1": "hint 1",
    "reset 1": "reset 1",
    "solve 1": "solve 1",
    "replay NAME=loop": "replay loop",
    "trace FILE=t.jsonl": "trace t.jsonl",
    "submit": "submit",
    "update FILE=h.zip": "update h.zip",
    "grade": "grade --sample",
    "grade SUBMISSIONS=s OUT=o COURSE=c GRADEBOOK=g COLUMN=n SEED=x JOBS=2": (
        "grade s --out=o --course=c --gradebook=g --column=n --seed=x --jobs=2"
    ),
    "handout OUT=o": "handout --out=o",
    "gradescope OUT=o COURSE=c SEED=x": "gradescope --out=o --course=c --seed=x",
    "verify": "verify",
}
NOTEBOOK = "lab/workshop.ipynb"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_flags(name):
    flags = {
        flag
        for parameter in command_group.commands[name].params
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    assert set(COMMANDS[name].split()) <= flags


def test_the_agent_keeps_its_flags():
    assert set(AGENT_FLAGS.split()) <= set(run([sys.executable, AGENT, "--help"], COURSE.root).split())


@pytest.mark.parametrize("words", TARGETS)
def test_a_make_target_runs_the_same_command(tmp_path, words):
    folder = write_files(tmp_path, {"Makefile": (COURSE.root / "Makefile").read_bytes()})
    assert unwrapped(run(["make", "-s", *words.split(), "AGENTLAB=echo"], folder)) == TARGETS[words]


def test_what_its_stubs_and_its_notebook_import_is_still_there():
    cells = [cell for cell in json.loads(HANDOUT[NOTEBOOK])["cells"] if cell["cell_type"] == "code"]
    sources = ["".join(cells[0]["source"]).encode(), *(HANDOUT[f] for f in COURSE.files if f in HANDOUT)]
    lines = {line for source in sources for line in imports_in(source).values()}
    script = b"".join(line for line in sorted(lines) if not line.startswith(b"from mcp "))  # an extra
    assert b"from fake_client import fake_client" in script and b"from given import todo" in script
    assert run([sys.executable, "-c", script.decode()], COURSE.root / "lab") == ""


def test_its_syllabus_and_its_steps_open(tmp_path):
    syllabus = read_syllabus(Course(write_files(tmp_path, HANDOUT)))
    assert syllabus.worth == {3: 20, 4: 20, 5: 20, 21: 40} and syllabus.scoring.total_cap == 70
    assert syllabus.milestones[0].due_text == "Sunday 1 March 2026, 23:59 (Europe/Berlin)"


def test_an_update_keeps_the_learners_files_and_leaves_nothing_stale(tmp_path, handout):
    own = {NOTEBOOK: b"mine", "steps/03_loop/scratch.py": b"mine", "steps/03_loop/hints.md": b"my notes"}
    course = Course(write_files(tmp_path, {**HANDOUT, **own, AGENT: HANDOUT[AGENT] + b"# mine\n"}))
    update_lab(course, handout)
    assert {name: course.read(name) for name in own} == own
    assert course.read(AGENT).endswith(b"# mine\n") and b"# TODO step 1" not in course.read(AGENT)
    assert [name for name in HANDOUT.keys() - handout.keys() if course.read(name) is not None] == []
    differ = [name for name in handout if course.read(name) != handout[name]]
    assert [name for name in differ if name not in {*own, *COURSE.files, ".gitignore", FINGERPRINTS}] == []


@pytest.mark.slow
def test_it_is_told_the_upgrade_step_and_works_after_it(tmp_path, handout):
    student = write_files(tmp_path, {**HANDOUT, "new.zip": zipped(handout)})
    new_engine = {"PYTHONPATH": "new.zip"}  # as docs/handout.md has it
    program = [sys.executable, "-c", "import sys; del sys.path[0]; from grader.cli import main; main()"]
    assert "agentlab update HANDOUT.zip" in unwrapped(run([*program, "status"], student, 2, new_engine))
    run([*program, "update", "new.zip", "--yes"], student, env=new_engine)
    agentlab("check", 1, cwd=student)
