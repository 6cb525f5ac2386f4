"""The handout fits the course, and gives nothing away."""

import sys
from datetime import datetime, timezone

import pytest

from grader.authoring.handout import handout_members
from grader.authoring.hidden_checks import without_hidden_checks
from grader.checking.syllabus import SYLLABUS, read_syllabus
from grader.classroom.reading.course_file import read_course_file
from grader.course import Course
from grader.errors import InputError
from tests.helpers import AGENT, COURSE, KEY, STARTER, run, stage, unwrapped, write_files

SECRET = "made-up-secret"
TERM = f"""
format_version = 2
title = "Made-up course"
seed = "{SECRET}"
steps = {{1 = 5, 2 = 5, 3 = 20, 6 = 20}}
caps = {{total = 70}}
rules = {{"6.4" = {{weight = 2}}}}
deadline = {{time_zone = "Europe/Berlin", percent_per_day = 10, slip_days = 2}}
milestones = [
    {{name = "loop", steps = [1, 2, 3], due = 2020-03-01T23:59:00, column = "{SECRET}"}},
    {{name = "policy", steps = [6], due = 2999-04-01T23:59:00, manual = {{Style = 5}}}},
]
extensions = [{{student = "{SECRET}", due = 2020-03-05T23:59:00, milestone = "loop"}}]
adjustments = [{{student = "{SECRET}", points = 1, reason = "{SECRET}", milestone = "loop"}}]
"""
SUITE = "steps/01_parse/test_extra.py"
PUBLIC = '''import pytest

SHARED = 1


@pytest.mark.rule("1.1")
def test_open():
    """A hidden field stays"""
    assert SHARED
'''


def handout_for(tmp_path, course_file, course=COURSE):
    settings = read_course_file(write_files(tmp_path, {"term.toml": course_file}) / "term.toml", course)
    members, notices = handout_members(course, settings)
    return members, notices, Course(write_files(tmp_path / "student", members))


def agentlab_of(student, *arguments, status=0):
    """With the handout's own copy of the engine."""
    return unwrapped(run([sys.executable, "-m", "grader", *arguments], student.root, status))


def test_students_get_the_courses_steps_points_scoring_and_deadlines_and_no_secret(tmp_path):
    members, notices, student = handout_for(tmp_path, TERM)
    assert not notices and not any(SECRET.encode() in content for content in members.values())
    assert {step.number: step.points for step in student.steps} == {1: 5, 2: 5, 3: 20, 6: 20}

    syllabus = read_syllabus(student)
    assert syllabus.worth == {1: 5, 2: 5, 3: 20, 6: 20}
    assert (syllabus.scoring.total_cap, syllabus.scoring.rules["6.4"].weight) == (70, 2)
    assert syllabus.milestones[0].due_text == "Sunday 1 March 2020, 23:59 (Europe/Berlin)"
    assert syllabus.due_steps(datetime(2020, 3, 1, 22, 58, tzinfo=timezone.utc)) == []
    assert syllabus.due_steps(datetime(2020, 3, 1, 22, 59, tzinfo=timezone.utc)) == [1, 2, 3]
    assert "10%" in syllabus.late_policy and "2 slip days" in syllabus.late_policy
    assert b"| Step 6: Policy | 20 |" in members["README.md"]


def test_a_step_that_is_left_out_leaves_no_task_behind(tmp_path):
    members, _, student = handout_for(tmp_path, TERM)
    assert {rule.step for rule in student.rules.values()} == {1, 2, 3, 6}
    todos = [line.strip() for file in COURSE.files for line in members[file].splitlines() if b"TODO" in line]
    assert set(todos) == {b"# TODO step %d" % number for number in (1, 2, 3, 6)}
    assert [name for name in members if name.startswith("steps/04_")] == ["steps/04_budgets/double.py"]
    assert b"result.steps >= self.max_steps" in KEY and b"result.steps >= self" not in members[AGENT]


def test_a_left_out_step_that_later_steps_need_is_given_and_the_instructor_is_told(tmp_path, runner):
    members, notices, _ = handout_for(tmp_path, "steps = {3 = 50, 4 = 50}")
    assert [notice[:18] for notice in notices] == ["Step 1 is left out", "Step 2 is left out"]
    results = runner.check({AGENT: members[AGENT]}, [COURSE.step(number) for number in (1, 2, 4)])
    assert [result.complete for result in results] == [True, True, False]
    assert len(handout_for(tmp_path, "steps = {approval = 50}")[1]) == 7


def test_a_course_file_with_no_steps_keeps_the_electives(tmp_path):
    members, _, student = handout_for(tmp_path, f'seed = "{SECRET}"')
    assert len(student.steps) == len(COURSE.steps) and members[AGENT] == STARTER
    assert read_syllabus(student).scoring.version == 1


@pytest.mark.slow
def test_the_workflow_passes_for_a_student_who_has_finished_what_is_due(tmp_path):
    members, _, student = handout_for(tmp_path, TERM)
    assert b"run: make check ARGS=--due" in members[".github/workflows/check.yml"]
    agentlab_of(student, "check", "--due", status=1)
    write_files(student.root, {AGENT: stage(3)})
    assert "30 of 30" in agentlab_of(student, "check", "--due")


@pytest.mark.slow
@pytest.mark.parametrize(("number", "end"), [(2, "5 of 5 points"), (6, "4 of 4 tasks"), (21, "3 of 3 tasks")])
def test_a_course_of_one_step_can_be_checked_and_tried(tmp_path, number, end):
    _, _, student = handout_for(tmp_path, f"format_version = 2\nsteps = {{{number} = 5}}")
    write_files(student.root, COURSE.solved(range(1, number + 1)))
    assert end in agentlab_of(student, "check")
    assert number == 2 or "$57.00" in agentlab_of(student, "replay", "loop")


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 1}', "[" * 100_000])
def test_a_damaged_syllabus_says_how_to_get_it_back(lab, content):
    with pytest.raises(InputError, match="damaged.*agentlab update"):
        read_syllabus(Course(write_files(lab, {SYLLABUS: content})))


HIDDEN = {
    "a test": "\n\n# SECRET\n@other\n@pytest.mark.hidden\ndef test_a():\n    1\n    # SECRET\n",
    "a call": "\n\n@pytest.mark.hidden()\ndef test_secret(): ...  # SECRET\n",
    "a class": "\n\n@pytest.mark.hidden\nclass TestSecret:\n    def test_a(self): ...\n",
    "every method": "\n\nclass TestSecret:\n    @pytest.mark.hidden\n    def test_a(self): ...\n",
    "an alias": "\nsecret = pytest.mark.hidden\n\n\n@secret\ndef test_a(): ...\n",
    "its helpers": (
        "\nimport secrets\nSECRET = secrets.token_hex(SHARED)\n\n\n@pytest.fixture\ndef secret():\n"
        "    return SECRET\n\n\n@pytest.mark.hidden\ndef test_a(secret): ...\n"
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("form", HIDDEN)
def test_a_hidden_check_goes_with_all_that_only_it_uses(form, newline):
    suite, public = (text.replace("\n", newline).encode() for text in (PUBLIC + HIDDEN[form], PUBLIC))
    assert without_hidden_checks({SUITE: suite}) == {SUITE: public}


@pytest.mark.parametrize("separator", [" ", "\n    "])
def test_a_hidden_case_goes_and_the_other_cases_stay(separator):
    cases = f",{separator}".join(["'é'", "pytest.param('SECRET', marks=[pytest.mark.hidden])", "3"])
    suite = f"import pytest\nCASES = [{cases}]\n\n@pytest.mark.parametrize('n', CASES)\ndef test_a(n): ...\n"
    exec(without_hidden_checks({SUITE: suite.encode()})[SUITE], names := {})
    assert names["CASES"] == ["é", 3]


@pytest.mark.parametrize(
    "suite",
    [
        PUBLIC + "pytestmark = [pytest.mark.hidden]\n",
        PUBLIC.replace("@pytest", "@pytest.mark.hidden\n@pytest"),
    ],
)
def test_a_file_of_hidden_checks_goes_whole(suite):
    assert without_hidden_checks({SUITE: suite.encode()}) == {}


def test_a_mark_that_cannot_be_followed_is_refused():
    with pytest.raises(InputError, match="test_extra.py: `pytest.mark.hidden.*` is used in a way"):
        without_hidden_checks({SUITE: (PUBLIC + "pytest.mark.hidden(test_open)\n").encode()})


def test_hidden_checks_are_in_the_autograder_and_not_in_the_handout(lab):
    from grader.authoring.gradescope import autograder_members

    course = Course(write_files(lab, {SUITE: PUBLIC + HIDDEN["a test"], "steps/term.toml": TERM}))
    members, _ = handout_members(course)
    assert members[SUITE] == PUBLIC.encode() and "steps/term.toml" not in members
    assert b"SECRET" in autograder_members(course, read_course_file(None, course))[SUITE]

    write_files(lab, {"steps/04_budgets/test_budgets.py": "import pytest\npytestmark = pytest.mark.hidden\n"})
    with pytest.raises(InputError, match="Step 4 has no check that is not hidden"):
        handout_members(course)
