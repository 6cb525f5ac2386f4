# ruff: noqa: E501  (files as the LMSs export them)
"""gradebook.csv has the new grades, and nothing that could undo another."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.export.gradebook import gradebook_csv
from grader.classroom.formats.sheets import workbook_bytes
from grader.classroom.formats.text import read_number
from grader.classroom.lms import KNOWN
from grader.classroom.lms.plain import Plain
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.record import Row, Submission
from grader.errors import InputError
from tests.grader.classroom.room import BOOK, GRADEBOOK, TWO_STEPS

# In each, @ marks the cell that gets the grade of the student who earned 75 of 100.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab (77),Final Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,10.00,(read only)\n"
    '"Example, Ada",11,007,ada,A,@,88.50\n'
    '"Sample, Bo",12,008,bo,A,EX,\n'
    '"Placeholder, Cy",13,009,cy,B,3.00,\n'
)
MOODLE = (
    "\ufeffIdentifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,Feedback comments\n"
    'Participant 11,Ada Example,ada@example.edu,Submitted,@,10.00,Yes,"two\nlines"\n'
    "Participant 12,Bo Sample,bo@example.edu,Submitted,,10.00,No,\n"
)
MOODLE_IN_GERMAN = (
    "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden\n"
    "Teilnehmer/in11,Ada Example,Abgegeben,@,10.00,Ja\n"
    "Teilnehmer/in14,Dee Dummy,Keine Abgabe,,10.00,Ja\n"
)
BLACKBOARD = (
    '"Last Name","First Name","Username","Total [Total Pts: up to 10 Score] |5","Lab [Total Pts: 10.0] |123456"\r\n'
    '"Example","Ada","11","0.00","@"\r\n'
    '"Sample","Bo","12","","Exempt"\r\n'
)
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n"
    "#123,#ada,Example,Ada,@,#\n"
    "#124,#dee,Dummy,Dee,1.50,#\n"
)
# Each export, and all that goes back.
BOOKS = [
    (
        "canvas",
        CANVAS,
        'Student,ID,SIS User ID,SIS Login ID,Section,Lab (77)\n,,,,,Manual Posting\nPoints Possible,,,,,10.00\n"Example, Ada",11,007,ada,A,7.5\n',
    ),
    ("moodle", MOODLE, MOODLE.partition("Participant 12")[0].replace(",@,", ",7.5,")),
    ("moodle", MOODLE_IN_GERMAN, MOODLE_IN_GERMAN.partition("Teilnehmer/in14")[0].replace("@", "7.5")),
    (
        "blackboard",
        BLACKBOARD,
        "Last Name,First Name,Username,Lab [Total Pts: 10.0] |123456\r\nExample,Ada,11,7.5\r\n",
    ),
    (
        "brightspace",
        BRIGHTSPACE,
        "OrgDefinedId,Username,Lab Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#123,#ada,7.5,#\n",
    ),
]


def row(student, name, score, source="canvas"):
    submission = Submission(student, name, source, status="missing" if score is None else "graded")
    submission.uploads = [student]
    return Row(submission, [], 100, score=score)


class Book(Gradebook):
    def fill(self, rows):
        source = next((lms for lms in KNOWN if lms.name == rows[0].submission.source), Plain(""))
        self.enrol(source, [each.submission for each in rows])
        return gradebook_csv(self, rows)


def opened(tmp_path, text, **options):
    (tmp_path / "book.csv").write_bytes(
        text.replace("@,", ",").replace("@;", ";").replace('"@"', '""').encode()
    )
    return Book(tmp_path / "book.csv", **options)


def rows_of(text, separator=","):
    rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=separator)
    return [list(filter(None, cells)) for cells in rows if any(cells)]


def saved_in_germany(text):
    buffer = io.StringIO()
    for cells in csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")):
        cells = [cell.replace(".", ",") if read_number(cell) is not None else cell for cell in cells]
        csv.writer(buffer, delimiter=";").writerows([[*cells, ""], [""] * len(cells)])
    return "\ufeff" + buffer.getvalue()


@pytest.mark.parametrize(("lms", "text", "imported"), BOOKS, ids=[each[0] for each in BOOKS])
def test_only_who_it_is_and_the_scaled_grade_go_back_however_the_export_was_saved(
    tmp_path, lms, text, imported
):
    def rows():
        return [row("11", "Ada Example", 75, lms), row("12", "Bo Sample", 100, lms)]

    assert opened(tmp_path, text).fill(rows())[0] == imported
    from_germany = opened(tmp_path, saved_in_germany(text)).fill(rows())[0]
    assert rows_of(from_germany, ";") == rows_of(saved_in_germany(imported), ";")

    text = text.removeprefix("\ufeff").replace("@,", ",").replace('"@"', '""')
    cells = list(csv.reader(io.StringIO(text, newline="")))
    for name, content in [
        ("a.xlsx", workbook_bytes(cells)),
        *((f"{e}.csv", text.encode(e)) for e in ("cp1252", "utf-16")),
    ]:
        (tmp_path / name).write_bytes(content)
        assert rows_of(Book(tmp_path / name).fill(rows())[0]) == rows_of(imported)


@pytest.mark.parametrize("student", ["ADA", "7", "007"])
def test_a_plain_folder_is_matched_by_login_or_student_number(tmp_path, student):
    assert opened(tmp_path, CANVAS).fill([row(student, "", 0, "plain")])[0].endswith(",11,007,ada,A,0\n")


def test_two_students_with_one_name_are_left_to_a_person(tmp_path):
    text = BRIGHTSPACE.replace("Dummy,Dee", "Example,Ada")
    filled, notices = opened(tmp_path, text).fill([row("Ada Example", "Ada Example", 75, "brightspace")])
    assert len(rows_of(filled)) == 1
    assert "enter these yourself" in notices[0]


def test_an_unclear_column_lists_the_candidates(tmp_path):
    text = CANVAS.replace("Final Score", "Lab 2 (78)").replace("(read only)", "5")
    with pytest.raises(InputError, match=r"--column:\n  Lab \(77\)\n  Lab 2 \(78\)"):
        opened(tmp_path, text)
    titles = [opened(tmp_path, text, column=name).title for name in ("lab", "Lab 2", "78")]
    assert titles == ["Lab (77)", "Lab 2 (78)", "Lab 2 (78)"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "not a gradebook"),
        ("", "not a gradebook"),
        (BRIGHTSPACE.replace("End-of-Line", "End of Line").replace("@", "1.50"), "not a gradebook"),
        (CANVAS.replace("10.00", "1.000"), "--out-of"),
        (CANVAS.replace("10.00", "0"), "--out-of"),
        (CANVAS.replace("Lab (77)", "Notes"), "no column for an assignment"),
        (CANVAS.replace("Student,", "Who,"), "has no names"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, text)


def test_grades_that_replace_another_or_are_over_the_maximum_are_listed(room):
    adjustment = '[[adjustments]]\nstudent = "ada"\npoints = 22\nreason = "Extra."'
    room.write({"course.toml": TWO_STEPS + adjustment, "book.csv": GRADEBOOK.replace("bo,A,,", "bo,A,7.5,9")})
    said = room.grade(*BOOK)
    assert "7.5 → 10" in said and "maximum" in said and "42" in said
    assert "Lab 2" not in (room.out / "gradebook.csv").read_text("utf-8")


@given(st.lists(st.text("ab ,;\"'\n\té=", max_size=6), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_names_come_through_untouched(tmp_path_factory, names, separator):
    def table(grade):
        head = [["Student", "ID", "Section", "Lab (1)"], ["Points Possible", "", "", "100"]]
        buffer = io.StringIO()
        body = [
            [name.strip(), str(number), name.strip(), grade] for number, name in enumerate(names, start=1)
        ]
        csv.writer(buffer, delimiter=separator).writerows(head + body)
        return buffer.getvalue()

    book = opened(tmp_path_factory.mktemp("book"), table(""))
    assert book.fill([row(str(n + 1), "", 42) for n in range(len(names))])[0] == table("42")
