"""The handout fits the course, holds what is declared, and gives nothing away."""

import sys
from datetime import datetime, timezone

import pytest

from grader.authoring.handout import handout_members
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
PART_TWO = "steps = {21 = 25, 22 = 25, 23 = 25, 24 = 25}\n"


def members_for(folder, course_file, course=COURSE):
    path = write_files(folder, {"term.toml": course_file}) / "term.toml"
    return handout_members(course, read_course_file(path, course))


def handout_for(folder, course_file):
    members, notices = members_for(folder, course_file)
    return members, notices, Course(write_files(folder / "student", members))


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    return handout_for(tmp_path_factory.mktemp("term"), TERM)


def agentlab_of(student, *arguments, status=0):
    """With the handout's own copy of the engine."""
    return unwrapped(run([sys.executable, "-m", "grader", *arguments], student.root, status))


def test_students_get_the_courses_steps_points_scoring_and_deadlines_and_no_secret(term):
    members, notices, student = term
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


def test_a_step_that_is_left_out_leaves_no_task_behind(term):
    members, _, student = term
    assert {rule.step for rule in student.rules.values()} == {1, 2, 3, 6}
    todos = [line.strip() for file in COURSE.files for line in members[file].splitlines() if b"TODO" in line]
    assert set(todos) == {b"# TODO step %d" % number for number in (1, 2, 3, 6)}
    assert [name for name in members if name.startswith("steps/04_")] == ["steps/04_budgets/double.py"]
    assert b"result.steps >= self.max_steps" in KEY and b"result.steps >= self" not in members[AGENT]


def test_a_course_of_later_steps_has_no_answer_and_the_instructor_is_told(tmp_path):
    members, [notice] = members_for(tmp_path, PART_TWO)
    assert members[AGENT] == members["steps/starter/agent.py"] == STARTER
    assert not any(name.startswith("steps/solution") for name in members)
    assert "answers = [1, 2, 3, 4, 5, 6, 7]" in notice


def test_the_course_file_asks_for_answers_by_step(tmp_path, runner):
    members, [notice] = members_for(tmp_path, 'steps = {3 = 50, 4 = 50}\nhandout.answers = [1, "dispatch"]')
    assert "the answer to these steps: 1, 2." in notice
    results = runner.check_rules({AGENT: members[AGENT]}, [COURSE.step(number) for number in (1, 2, 4)])
    assert [result.complete for result in results] == [True, True, False]


def test_a_course_file_with_no_steps_keeps_the_electives_and_leaves_out_nothing_of_the_course(tmp_path):
    members, notices = members_for(tmp_path, f'seed = "{SECRET}"')
    assert all(f"steps/{step.folder.name}/step.toml" in members for step in COURSE.steps)
    assert members[AGENT] == STARTER and notices == []


def test_a_stray_file_stays_and_is_named_and_a_declared_one_goes(lab, tmp_path):
    strays = (
        "docs/exam-answers.md steps/06_policy/viva.md steps/06_policy/mine.py lab/old.py fixtures/ada.json"
    )
    strays = [*strays.split(), "lab/notes/marks.md", "lab/production/backup.py", "steps/term.toml"]
    declared = (
        "steps/06_policy/troubles.py steps/trial/days/new.py lab/runtime/new.py steps/06_policy/test_new.py"
    )
    added = ["docs/week-1.md", "docs/slides/a.pdf", "reading [1].txt"]
    write_files(
        lab, dict.fromkeys([*strays, *declared.split(), *added, "lab/.env", "grades/grades.csv"], "#")
    )
    course_file = 'handout.add = ["docs/week-1.md", "docs/slides/*", "reading [1].txt"]'
    members, notices = members_for(tmp_path, course_file, Course(lab))
    assert [line.strip() for line in notices[1:]] == sorted(strays)
    assert members.keys() >= {*declared.split(), *added}
    assert not members.keys() & {*strays, "lab/.env", "grades/grades.csv", "docs/teaching.md"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("answers = [1]", "graded steps: 1"),
        ("answers = [99]", "no step 99"),
        ('add = ["docs/missing.md"]', "has no file"),
        ('add = ["../outside.md"]', "inside the lab"),
        ('add = ["steps/**/*.py"]', "answer key"),
    ],
)
def test_a_handout_table_that_would_leak_or_miss_is_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        members_for(tmp_path, f"[handout]\n{table}")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("steps/03_loop/hints.md", KEY, "hints.md would give students part of the answer key"),
        ("steps/starter/agent.py", stage(2), "starter"),
        ("docs/added.toml", TERM, "course file"),
    ],
    ids=["a hint", "the starter", "a course file"],
)
def test_a_declared_file_with_a_secret_in_it_is_refused(lab, tmp_path, name, content, cause):
    course = Course(write_files(lab, {"docs/added.toml": "#", name: content}))
    with pytest.raises(InputError, match=cause):
        members_for(tmp_path, 'handout.add = ["docs/added.toml"]', course)


def test_the_instructors_own_work_in_the_lab_does_not_go_out(solved_lab):
    members, _ = handout_members(Course(solved_lab))
    assert {file: members[file] for file in COURSE.files} == COURSE.starter()


@pytest.mark.slow
def test_the_workflow_passes_for_a_student_who_has_finished_what_is_due(term):
    members, _, student = term
    assert b"run: make check ARGS=--due" in members[".github/workflows/check.yml"]
    agentlab_of(student, "check", "--due", status=1)
    write_files(student.root, {AGENT: stage(3)})
    assert "30 of 30" in agentlab_of(student, "check", "--due")


@pytest.mark.slow
@pytest.mark.parametrize("number", [2, 6, 21])
def test_a_course_of_one_step_can_be_checked_and_replayed(tmp_path, number):
    _, _, student = handout_for(tmp_path, f"format_version = 2\nsteps = {{{number} = 5}}")
    write_files(student.root, COURSE.solved(range(1, number + 1)))
    assert "5 of 5 points" in agentlab_of(student, "check")
    assert number == 2 or "$57.00" in agentlab_of(student, "replay", "loop")


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 1}', "[" * 100_000])
def test_a_damaged_syllabus_says_how_to_get_it_back(tmp_path, content):
    with pytest.raises(InputError, match="damaged.*agentlab update"):
        read_syllabus(Course(write_files(tmp_path, {SYLLABUS: content})))
