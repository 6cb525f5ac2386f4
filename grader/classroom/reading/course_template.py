"""A commented course file to begin from."""

import secrets

from grader.classroom.reading.course_file import CourseFile
from grader.course import Course

TEMPLATE = """\
# An Agent Lab course file. Keep it from students, since it holds the seed.
# To use a setting, remove the # before it. docs/course-file.md describes each one.
format_version = 2
title = "Agent Lab"
seed = "{seed}"  # chooses the values in the checks, so that hard-coded answers fail

# The steps to grade, by name or by number, with their points. One that is worth 0 only gives feedback.
[steps]
{steps}

# One broken promise leaves at most `total` percent of the maximum. Each further one costs the same.
# A step that does harm earns at most `step` percent of its points. 100 turns either off.
[caps]
step = {caps.step:g}
total = {caps.total:g}

# A rule's checks can count more or less than the others of their step. To break an essential rule is a harm.
# [rules]
# "{rule}" = {{ weight = 2, essential = true }}

# Points that people enter in review.csv, each with its maximum. They count in the maximum score.
# [manual]
# style = 10

# [deadline]
# due = 2027-03-01T23:59:00
# time_zone = "America/New_York"
# grace_minutes = 15
# slip_days = 2  # free late days for each student, for the whole term
# percent_per_day = 10
# max_percent = 50

# Milestones split the steps into several assignments. Grade each with --milestone NAME.
# [[milestones]]
# name = "first"
# steps = {first}
# due = 2027-02-15T23:59:00
# column = "Agent Lab 1"  # in your gradebook

# [[milestones]]
# name = "second"
# steps = {second}
# due = 2027-03-01T23:59:00
# column = "Agent Lab 2"

# `student` is the first column of grades.csv. With milestones, also give `milestone = "first"`.
# [[extensions]]
# student = "made_up_id"
# due = 2027-03-04T23:59:00

# [[adjustments]]
# student = "made_up_id"
# points = 2.5
# reason = "The student sees this reason."
"""


def course_template(course: Course) -> str:
    """As it stands, it grades like no course file, but on a secret seed."""
    defaults = CourseFile()
    graded = defaults.weights(course)
    numbers = [step.number for step in graded]
    steps = [
        f"{'' if step in graded else '# '}{step.name} = {step.points:g}".ljust(24)
        + f"  # {step.number}. {step.title}"
        for step in course.steps
    ]
    return TEMPLATE.format(
        seed=secrets.token_hex(12),
        steps="\n".join(steps),
        caps=defaults.caps,
        rule=next(iter(course.rules)),
        first=numbers[: len(numbers) // 2],
        second=numbers[len(numbers) // 2 :],
    )
