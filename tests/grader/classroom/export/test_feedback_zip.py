"""feedback.zip: each file reaches its own student or team, and a team's holds nothing personal."""

import pytest

from tests.grader.classroom.room import BOOK, BOTH_STEPS, GRADEBOOK, ONE_STEP, TWO_STEPS

PERSONAL = f"""{TWO_STEPS}
[deadline]
due = 2026-03-01T12:00:00Z
slip_days = 3
[[extensions]]
student = "11"
due = 2026-03-17T12:00:00Z
[[adjustments]]
student = "11"
points = 1
reason = "Was in hospital."
"""
SHEETS = {
    "ta.csv": "student,comment,override\n11,See me.,13.5",
    "times.csv": "student,time\n11,2026-03-18 10:00",
}
GIVE = ("--review", "ta.csv", "--times", "times.csv")
SECRETS = ("hospital", "See me", "13.5", "slip day", "17 March")
WORKSHEET = """Identifier,Full name,Group,Grade,Maximum Grade
Participant 11,Ada Example,Red,,20
Participant 12,Bo Sample,Red,,20
Participant 13,Cy Placeholder,Blue,,20
"""


@pytest.mark.parametrize(
    ("name", "gradebook", "is_personal"),
    [
        ("exampleada", BOOK, True),
        ("exampleada", (), False),
        ("teamred", BOOK, False),
        ("falcons", (), False),
        ("adaexampleandfriends", BOOK, False),
    ],
)
def test_canvas_gets_what_is_personal_only_for_an_upload_that_is_known_to_be_one_student_s(
    classroom, name, gradebook, is_personal
):
    classroom.write(
        {f"in/{name}_11_901_agent.py": BOTH_STEPS, "course.toml": PERSONAL, "book.csv": GRADEBOOK} | SHEETS
    )
    said = classroom.grade(*gradebook, *GIVE)
    [text] = classroom.returned().values()
    assert [secret in text for secret in SECRETS] == [is_personal] * len(SECRETS) and "10 / 10" in text
    assert all(secret in classroom.page("feedback/11") for secret in SECRETS)
    assert ("send these their page" in said) != is_personal


def test_a_moodle_team_gets_one_file_and_the_uploads_come_in_the_order_that_works(classroom):
    folders = {"Red_13": BOTH_STEPS, "Blue_11": ONE_STEP}
    classroom.write({f"in/{name}_assignsubmission_file/agent.py": source for name, source in folders.items()})
    classroom.write({"course.toml": PERSONAL, "book.csv": WORKSHEET} | SHEETS)
    said = classroom.grade("--gradebook", "book.csv", *GIVE)
    blue, red = (
        classroom.returned()[f"{name}_assignsubmission_file/feedback.html"] for name in sorted(folders)
    )
    assert len(classroom.returned()) == 2 and "20 / 20" in red and "10 / 20" in blue
    assert not any(secret in red for secret in (*SECRETS, "Ada", "Bo Sample"))
    assert (
        "Upload 1: grades/gradebook.csv, with Grade filled in Upload 2: grades/feedback.zip Upload them"
        in said
    )
    assert "fresh worksheet" not in said and "Download a fresh worksheet" in classroom.grade()
