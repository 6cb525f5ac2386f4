"""A term of two milestones: their steps, deadlines and columns, slip days, and times from a file."""

import pytest

from grader.classroom.reading.class_list import ClassList
from grader.classroom.record import Submission
from grader.errors import InputError
from tests.grader.classroom.room import BOTH_STEPS, GRADEBOOK, TWO_STEPS

TERM = f"""{TWO_STEPS}
[deadline]
time_zone = "America/New_York"
slip_days = 2
percent_per_day = 10
[[milestones]]
name = "first"
steps = [1]
due = 2026-03-01T23:59:00
column = "Lab 1"
[[milestones]]
name = "second"
steps = ["dispatch"]
due = 2026-03-20T23:59:00
column = "Lab 2"
"""
EXTENSION = '[[extensions]]\nstudent = "ada"\nmilestone = "first"\ndue = 2026-03-05T12:00:00\n'


@pytest.fixture
def room(classroom):
    classroom.write({f"in/{stem}_500_agent.py": BOTH_STEPS for stem in ("exampleada_11", "samplebo_12")})
    classroom.write({"course.toml": TERM, "book.csv": GRADEBOOK})
    classroom.write({"first.csv": "student,time\nada,2026-03-02 10:00\n12,2026-03-02T04:00:00Z\n"})
    classroom.write({"second.csv": "Login;Submitted at\nada;23.03.2026 10:00\nbo;22.03.2026 10:00\n"})
    return classroom


def grade(room, milestone):
    return room.grade("--milestone", milestone, "--gradebook", "book.csv", "--times", f"{milestone}.csv")


def test_slip_days_last_for_the_term_and_a_regrade_says_what_follows(room):
    grade(room, "first")
    grade(room, "second")
    assert room.column("slip_days_used", "first") == {"11": "1", "12": "", "13": ""}
    assert room.scores("first") == {"11": "10", "12": "10", "13": ""}
    assert room.scores("second") == {"11": "8", "12": "10", "13": ""}
    assert room.imported("second") == {"11": "16", "12": "20"}

    room.write({"course.toml": TERM + EXTENSION})
    assert "Grade these again: second" in grade(room, "first")
    assert "11: 8 → 9 (late penalty 2 → 1; now 3 days late, with 2 slip days)" in grade(room, "second")


def test_slip_days_are_not_final_while_an_earlier_milestone_is_not_graded(room):
    assert "until you give the grades of milestone first" in grade(room, "second")
    assert room.imported("second") == {}


def test_a_milestone_keeps_its_own_course_file_and_times(room):
    grade(room, "first")
    (room.folder / "course.toml").unlink()
    assert "No score changed" in room.grade("--milestone", "first")
    assert room.column("slip_days_used", "first")["11"] == "1"


def test_the_milestone_must_be_named(room):
    with pytest.raises(InputError, match="Which milestone.*first, second"):
        room.grade()


@pytest.mark.parametrize("time", ["03/04/2026 10:00", "2026-03-02", "soon"])
def test_a_time_that_is_not_clear_is_refused(room, time):
    room.write({"first.csv": f"student,time\nada,{time}\n"})
    with pytest.raises(InputError, match="first.csv, line 2: .* is not one clear date and time"):
        grade(room, "first")


def test_a_name_that_almost_fits_a_student_with_no_time_is_refused(room):
    room.write({"first.csv": "student,time\nadda,2026-03-05 10:00\n"})
    with pytest.raises(InputError, match="'adda' fits no one student. Is it 'ada'"):
        grade(room, "first")


def test_the_latest_time_counts_and_whoever_has_none_is_reported(room):
    room.write(
        {"first.csv": "student,time\nada,2026-03-05 10:00\nada,2026-03-01T10:00Z\nzed,2026-03-01 10:00"}
    )
    said = grade(room, "first")
    assert room.column("days_late", "first")["11"] == "4"
    assert "fit no one student: zed" in said and "no time for 1 submission" in said


def test_a_moodle_student_is_followed_by_email_since_the_id_changes():
    def student(id, email):
        return Submission(id, "Same Name", "moodle", other_ids=[email])

    earlier = ClassList([student("1", "a@example.edu"), student("2", "b@example.edu")])
    assert earlier.find_same(student("1", "b@example.edu")) == "2"
    assert earlier.find_same(student("2", "c@example.edu")) is None
