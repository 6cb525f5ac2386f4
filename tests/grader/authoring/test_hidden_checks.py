"""A hidden check stays out of the handout, with all that only it uses."""

import pytest

from grader.authoring.gradescope import autograder_members
from grader.authoring.handout import handout_members
from grader.authoring.hidden_checks import without_hidden_checks
from grader.classroom.reading.course_file import read_course_file
from grader.course import Course
from grader.errors import InputError
from tests.helpers import write_files

SUITE = "steps/01_parse/test_extra.py"
PUBLIC = '''import pytest

SHARED = 1


@pytest.mark.rule("1.1")
def test_open():
    """A hidden field stays"""
    assert SHARED
'''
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
    assert without_hidden_checks(SUITE, suite) == public


@pytest.mark.parametrize("separator", [" ", "\n    "])
def test_a_hidden_case_goes_and_the_other_cases_stay(separator):
    cases = f",{separator}".join(["'é'", "pytest.param('SECRET', marks=[pytest.mark.hidden])", "3"])
    suite = f"import pytest\nCASES = [{cases}]\n\n@pytest.mark.parametrize('n', CASES)\ndef test_a(n): ...\n"
    exec(without_hidden_checks(SUITE, suite.encode()), names := {})
    assert names["CASES"] == ["é", 3]


@pytest.mark.parametrize(
    "suite",
    [
        PUBLIC + "pytestmark = [pytest.mark.hidden]\n",
        PUBLIC.replace("@pytest", "@pytest.mark.hidden\n@pytest"),
    ],
)
def test_a_file_of_hidden_checks_goes_whole(suite):
    assert without_hidden_checks(SUITE, suite.encode()) is None


def test_a_mark_that_cannot_be_followed_is_refused():
    with pytest.raises(InputError, match="test_extra.py: `pytest.mark.hidden.*` is used in a way"):
        without_hidden_checks(SUITE, (PUBLIC + "pytest.mark.hidden(test_open)\n").encode())


def test_hidden_checks_and_their_data_are_in_the_autograder_and_not_in_the_handout(lab):
    check, data = (
        '\n\n@pytest.mark.hidden\ndef test_a():\n    open("cases.json")\n',
        "steps/01_parse/cases.json",
    )
    course = Course(write_files(lab, {SUITE: PUBLIC + check, data: "[]"}))
    members, _ = handout_members(course)
    assert members[SUITE] == PUBLIC.encode() and data not in members
    autograder = autograder_members(course, read_course_file(None, course))
    assert b"cases.json" in autograder[SUITE] and data in autograder

    for suite in (lab / "steps/04_budgets").glob("test_*.py"):
        suite.write_text("import pytest\npytestmark = pytest.mark.hidden\n")
    with pytest.raises(InputError, match="Step 4 has no check that is not hidden"):
        handout_members(course)
