from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.course_file import CourseFile, read_course_file
from grader.classroom.course_tables import Deadline
from grader.errors import InputError
from tests.helpers import COURSE

DEADLINE = '[deadline]\ndue = 2026-03-28T23:59:00\ntime_zone = "Europe/Berlin"\n'
EXTENSION = "[[extensions]]\nstudent = 11\ndue = 2026-04-02T12:00:00\n"


def read(tmp_path, text, seed=None):
    (tmp_path / "course.toml").write_bytes(text.encode())
    return read_course_file(tmp_path / "course.toml", COURSE, seed)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


def test_the_default_is_seven_steps_and_no_marks_for_electives():
    assert list(read_course_file(None, COURSE).weights(COURSE).values()) == [10, 10, 25, 10, 20, 15, 10]


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(tmp_path):
    text = f'seed = "é"\n[steps]\n8 = 5\n01 = 0\n{DEADLINE}'
    clean = read(tmp_path, text)
    assert read(tmp_path, "\ufeff" + text.replace("\n", "\r\n")) == clean
    assert {step.number: points for step, points in clean.weights(COURSE).items()} == {1: 0, 8: 5}
    assert read(tmp_path, text, seed="other").seed == "other"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sead = 1", "sead is not a key"),
        ("seed = secret", "not valid TOML.*line 1"),
        ('seed = " "', "seed cannot be blank"),
        ("format_version = 3", "format_version should be 1 or 2"),
        ("[steps]\n12 = 1", "steps.12: There is no step 12"),
        ("[steps]\n1 = -1", "steps.1 should be greater"),
        ("[steps]\n1 = nan", "steps.1 should be"),
        ("[steps]\n1 = 1\n01 = 2", "one step twice"),
        ("[deadline]\ndue = 2026-03-28T23:59:00", "deadline.due has no time zone"),
        ("[deadline]\ndue = 2026-03-28", "deadline.due must be a date and time"),
        (DEADLINE.replace("Berlin", "Nowhere"), "deadline.time_zone: there is no zone"),
        (DEADLINE + "percent_per_day = 101", "deadline.percent_per_day"),
        (EXTENSION, "need a .deadline."),
        (DEADLINE + EXTENSION * 2, "two entries for 11"),
        ('[[adjustments]]\nstudent = "a"\npoints = 1', r"adjustments\[1\].reason is missing"),
    ],
)
def test_an_error_names_the_key(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("handed_in", "days"),
    [
        (utc("2026-03-28T22:59:00"), 0),
        (utc("2026-03-28T22:59:01"), 1),
        (utc("2026-03-29T21:59:00"), 1),  # the clocks went forward, so this late day had 23 hours
        (utc("2026-03-29T22:00:00"), 2),
        (datetime(2026, 3, 29, 23, 59), 1),  # a time with no zone is in the course's
    ],
)
def test_late_days_follow_the_wall_clock(tmp_path, handed_in, days):
    assignment = read(tmp_path, DEADLINE).assignment(COURSE)
    assert assignment.days_late(handed_in, assignment.due) == days


def test_grace_and_the_most_that_lateness_costs(tmp_path):
    policy = "grace_minutes = 5\npercent_per_day = 10\nmax_percent = 25\n"
    assignment = read(tmp_path, DEADLINE + policy).assignment(COURSE)
    times = [utc("2026-03-28T23:04:00"), utc("2026-03-28T23:04:01"), utc("2026-04-02T10:00:00")]
    assert [assignment.days_late(time, assignment.due) for time in times] == [0, 1, 5]
    assert [assignment.late_percent(days) for days in (0, 2, 3)] == [0, 20, 25]


@given(
    st.sampled_from(["2026-03-28T02:30", "2026-10-24T02:30"]), st.integers(-100, 5000), st.integers(0, 200)
)
def test_handing_in_later_is_never_better(due, minutes, more):
    deadline = Deadline(due=datetime.fromisoformat(due), time_zone="Europe/Berlin")
    assignment = CourseFile(deadline=deadline).assignment(COURSE)
    first = utc(due) + timedelta(minutes=minutes)
    days = [assignment.days_late(time, deadline.due) for time in (first, first + timedelta(minutes=more))]
    assert days[0] <= days[1] <= days[0] + 1
