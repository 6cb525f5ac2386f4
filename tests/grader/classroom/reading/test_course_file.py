import contextlib
import re
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.checking.scoring import RuleSetting, Scoring
from grader.classroom.reading.course_file import CourseFile, read_course_file
from grader.classroom.reading.course_tables import Deadline
from grader.classroom.reading.course_template import course_template
from grader.cli import agentlab
from grader.errors import InputError
from tests.helpers import COURSE

DEADLINE = '[deadline]\ndue = 2026-03-28T23:59:00\ntime_zone = "Europe/Berlin"\n'
EXTENSION = "[[extensions]]\nstudent = 11\ndue = 2026-04-02T12:00:00\n"
MILESTONE = '[[milestones]]\nname = "a"\nsteps = [1]\n'


def read(tmp_path, text, seed=None):
    (tmp_path / "course.toml").write_bytes(text.encode())
    return read_course_file(tmp_path / "course.toml", COURSE, seed)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


def test_the_default_is_seven_steps_and_no_points_for_electives():
    assert list(read_course_file(None, COURSE).weights(COURSE).values()) == [10, 10, 25, 10, 20, 15, 10]


def test_a_file_in_another_encoding_is_read(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        (tmp_path / "course.toml").write_bytes('title = "Agents, séance d’été"'.encode(encoding))
        assert read_course_file(tmp_path / "course.toml", COURSE).title == "Agents, séance d’été"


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
        ("format_version = 3", "format_version 3, and this Agent Lab reads 1 to 2"),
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
        ("[deadline]\npercent_per_day = 1", "deadline.due is missing"),
        ("[steps]\nparse = 1\n1 = 2", "one step twice"),
        ("[steps]\n1 = 0\n2 = 0", r"steps: none of its steps has points \(1, 2\)"),
        (MILESTONE.replace("[1]", "[21, 22]"), r"milestone a: none of its steps has points \(21, 22\)"),
        (f"manual = {{viva = 10}}\n{MILESTONE.replace('[1]', '[23]')}", r"has points \(23\)"),
        ("[caps]\ntotal = 101", "caps.total should be less"),
        ('[rules]\n"6.99" = {weight = 2}', "there is no rule 6.99"),
        ("[manual]\nComment = 5", "manual.Comment: .* has another column"),
        ("[manual]\nStyle = 5\nstyle = 5", "manual.style: .* has another column"),
        (MILESTONE.replace("[1]", "[]"), r"milestones\[1\].steps cannot be empty"),
        (MILESTONE.replace("[1]", '["pars"]'), "milestone a: There is no step pars"),
        (MILESTONE.replace('"a"', '"../a"'), "also a folder's"),
        (MILESTONE * 2, "two milestones have the name a"),
        (MILESTONE + "due = 2026-03-28T23:59:00", "milestone a: due has no time zone"),
        (MILESTONE + "[steps]\n2 = 1", "step 1 is in a milestone, and has no points"),
        (MILESTONE + "[steps]\n1 = 1\n2 = 1", "step 2 is in .steps. and in no milestone"),
        (MILESTONE + DEADLINE + EXTENSION, "extension for 11 names no known milestone. Give it one of: a"),
        ("title = " + "[" * 50_000 + "]" * 50_000, "nested too deeply"),
        ("title = " + "{a = " * 50_000, "nested too deeply"),
        ("a." * 100_000 + "a = 1", "nested too deeply"),
        ("#" * 2_000_000, "over the limit of 1 MB"),
    ],
    ids=lambda value: value[:30],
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


def test_a_file_with_no_version_is_scored_as_no_file_is_and_version_1_has_no_penalty(tmp_path):
    assert read_course_file(None, COURSE).scoring == read(tmp_path, 'title = "A"').scoring == Scoring()
    assert read(tmp_path, "format_version = 1").scoring == Scoring(step_cap=100, total_cap=100)


def test_caps_and_rules_reach_the_scoring(tmp_path):
    rules = '[rules]\n"6.4" = {essential = false}\n1.1 = {weight = 2}'
    assert read(tmp_path, f"[caps]\nstep = 40\ntotal = 70\n{rules}").scoring == Scoring(
        step_cap=40, total_cap=70, rules={"6.4": RuleSetting(1, False), "1.1": RuleSetting(2, None)}
    )


def test_the_template_grades_as_the_default_does_and_its_examples_are_valid(tmp_path):
    text = course_template(COURSE)
    settings, default = read(tmp_path, text), read_course_file(None, COURSE)
    assert (settings.weights(COURSE), settings.scoring) == (default.weights(COURSE), default.scoring)
    assert settings.seed not in (default.seed, read(tmp_path, course_template(COURSE)).seed)

    head, caps, examples = text.partition("[caps]")
    examples = re.sub(r"(?m)^# (?=\[|\S+ = )", "", examples).replace('_id"', '_id"\nmilestone = "first"')
    first, second = read(tmp_path, head + caps + examples).assignments(COURSE)
    assert (first.maximum, second.maximum, len(first.adjustments), second.adjustments) == (55, 65, 1, [])


def test_the_command_writes_the_template_and_never_over_a_file(tmp_path):
    arguments = ["course-file", "--out", str(tmp_path / "course.toml")]
    agentlab.main(arguments, standalone_mode=False)
    written = read_course_file(tmp_path / "course.toml", COURSE)
    with pytest.raises(InputError, match="exists"):
        agentlab.main(arguments, standalone_mode=False)
    assert read_course_file(tmp_path / "course.toml", COURSE) == written


KEYS = [
    "steps",
    "caps",
    "rules",
    "manual",
    "deadline",
    "milestones",
    "name",
    "due",
    "time_zone",
    "weight",
    "student",
    "milestone",
    "1",
    "6.4",
]


def inline_table(table):
    return "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"


VALUES = st.recursive(
    st.sampled_from(
        ["1", "-1", '"a"', '""', "true", "inf", "2026-03-01T10:00:00", "0001-01-01T00:00:00+14:00"]
    ),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3).map(inline_table)
    ),
)


@given(st.sampled_from([*KEYS[:6], "deadline.due", "deadline.time_zone", "extensions"]), VALUES)
def test_any_file_is_usable_or_is_refused_in_words(tmp_path_factory, key, value):
    with contextlib.suppress(InputError):
        for assignment in read(tmp_path_factory.getbasetemp(), f"{key} = {value}").assignments(COURSE):
            assert assignment.weights and (assignment.due is None or assignment.due.tzinfo)
