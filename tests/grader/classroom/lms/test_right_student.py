"""Each grade reaches the student who earned it, in each LMS. Every student here is made up."""

import csv
import io
import tarfile
import zipfile
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.export.gradebook import gradebook_csv
from grader.classroom.formats.dates import read_times
from grader.classroom.reading.downloads import read_download
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.selection import Picker
from grader.classroom.record import Row
from grader.errors import InputError
from grader.files import safe_names
from tests.helpers import AGENT, COURSE, KEY, STARTER, stage, write_files, zipped

PICKER = Picker(COURSE, COURSE.core_steps)
ADA, BO, CY = (b"score = %d\n" % score for score in (90, 60, 30))
NAMES = {11: "Ada Example", 12: "Bo Sample", 13: "Cy Placeholder"}
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Lab (7)\nPoints Possible,,,,,100\n"
    '"Example, Ada",11,1001,ada,A,\n"Sample, Bo",12,1002,bo,A,\n"Placeholder, Cy",13,1003,cy,B,\n'
)
SPLIT_NAMES = (
    CANVAS.replace("Student,", "LastName,FirstName,").replace("Possible", "Possible,").replace('"', "")
)
BLACKBOARD = "First Name,Last Name,Username,Lab [Total Pts: 100] |5\n" + "".join(
    f"{name.replace(' ', ',')},{name.split()[0].lower()},\n" for name in NAMES.values()
)
BRIGHTSPACE = "OrgDefinedId,First Name,Last Name,Lab Points Grade,End-of-Line Indicator\n" + "".join(
    f"#{990 + number},{name.replace(' ', ',')},,#\n" for number, name in NAMES.items()
)


def worksheet(groups=("", "", ""), status="Submitted for grading"):
    rows = zip(NAMES.items(), groups, strict=True)
    return "Identifier,Full name,Status,Group,Grade,Maximum Grade\n" + "".join(
        f"Participant {number},{name},{status},{group},,100.00\n" for (number, name), group in rows
    )


class Class:
    """A download as it is read, and its gradebook as it is filled. A file's score is written in it."""

    def __init__(self, folder, members, gradebook=None):
        download = members if isinstance(members, bytes) else zipped(members)
        write_files(folder, {"download.zip": download, "book.csv": gradebook or ""})
        book = Gradebook(folder / "book.csv") if gradebook else None
        submissions, self.notices = read_download(folder / "download.zip", PICKER, folder / "out", book)
        self.students = {each.student: each for each in submissions}
        self.work = {student: each.files.get(AGENT, each.status) for student, each in self.students.items()}
        scores = {ADA: 90, BO: 60, CY: 30}
        if book:
            rows = [Row(each, [], 100, score=scores.get(each.files.get(AGENT))) for each in submissions]
            header, *table = csv.reader(io.StringIO(gradebook_csv(book, rows)[0]))
            grades = {row[0]: row[header.index(book.title)] for row in table}
            first = book.table.header.index(header[0])
            self.cells = [grades.get(book.table.cell(person.row, first), "") for person in book.roster.people]

    def said_of(self, student):
        return " ".join([*self.students[student].notes, *self.students[student].actions.values()])


@pytest.fixture
def read(tmp_path):
    return lambda members, gradebook=None: Class(tmp_path, members, gradebook)


def test_a_moodle_team_s_score_goes_to_its_members_and_its_feedback_to_the_group_s_id(read):
    members = {"Red_13_assignsubmission_file/agent.py": ADA, "Blue one_11_assignsubmission_file/agent.py": CY}
    found = read(members, worksheet(groups=("Red", "Red", "Blue_one")))
    assert found.cells == ["90", "90", "30"]
    folders = [each.feedback_name.partition("_assignsubmission")[0] for each in found.students.values()]
    assert folders == ["Red_13", "Red_13", "Blue one_11"]


@pytest.mark.parametrize("folder", ["Default group", "Default group-Ada Example_11"])
def test_a_moodle_team_whose_id_is_not_known_gets_its_score_and_no_file(read, folder):
    found = read(
        {f"{folder}_assignsubmission_file/agent.py": ADA}, worksheet(("Default group", "Red", "Red"))
    )
    assert found.cells == ["90", "", ""] and not any(each.feedback_name for each in found.students.values())


@pytest.mark.parametrize(
    ("name", "gradebook"),
    [
        ("Red_12_assignsubmission_file/agent.py", worksheet()),
        ("Cy Placeholder_12_assignsubmission_file/agent.py", worksheet()),
        ("placeholdercy_12_900_agent.py", CANVAS),
        ("placeholdercy_12_900_agent.py", SPLIT_NAMES),
    ],
    ids=["a group's id", "Moodle", "Canvas", "Canvas with LastName"],
)
def test_an_id_whose_name_disagrees_gives_nobody_a_grade_or_feedback(read, name, gradebook):
    found = read({name: ADA}, gradebook)
    [student] = [student for student, work in found.work.items() if work == ADA]
    assert found.cells == ["", "", ""] and not found.students[student].feedback_name
    assert "has another name" in found.said_of(student) and "Bo" in found.said_of(student)


def test_a_moodle_draft_is_graded_and_flagged_and_a_scale_is_refused(read):
    members = {"Ada Example_11_assignsubmission_file/agent.py": ADA}
    found = read(members, worksheet(status="Draft (not submitted)"))
    assert found.cells[0] == "90" and "draft" in found.said_of("11") and not found.students["12"].notes
    with pytest.raises(InputError, match="graded on a scale"):
        read(members, worksheet().replace("Maximum Grade", "Scale").replace("100.00", '"Pass\nFail"'))


def test_an_id_survives_a_name_in_an_encoding_that_the_zip_does_not_state(read):
    name = "表示".encode("shift_jis")  # its second byte is a backslash
    found = read(zipped({"XXXX_11_assignsubmission_file/agent.py": ADA}).replace(b"XXXX", name), worksheet())
    assert found.cells == ["90", "", ""]


@pytest.mark.parametrize("group", ["teamred", "team_12", "group_13"])
def test_a_canvas_group_is_read_as_its_sender_and_says_how_to_add_the_others(read, group):
    found = read({f"{group}_11_901_agent.py": ADA}, CANVAS)
    assert found.cells == ["90", "", ""] and "`partner` column" in found.said_of("11")
    assert list(read({f"{group}_11_901_agent.py": ADA}).work) == ["11"]


def test_anonymous_work_is_graded_and_no_cell_changes(read):
    found = read(
        {"anon_12_901_agent.py": ADA, "LATE_anon_aB3_902_agent.py": BO}, CANVAS.replace("A,\n", "A,N/A\n")
    )
    assert (found.work, found.cells) == ({"12": ADA, "aB3": BO}, ["", "", ""])
    assert "cannot import anonymous" in found.notices[0]


@pytest.mark.parametrize("name", ["Ada Example", "Example Ada", "Example, Ada", "1001 Example"])
def test_brightspace_matches_a_name_in_either_order_or_a_student_number(read, name):
    members = {
        f"5-9 - {name} - 06 March 2026 900 AM/agent.py": ADA,
        f"5-9 - {name} - 05 March 2026 1812/agent.py": BO,
    }
    assert read(members, BRIGHTSPACE).cells == ["90", "", ""]


def test_attempts_whose_dates_could_be_read_in_two_ways_are_left_to_a_person(read):
    found = read(
        {f"5-9 - Ada Example - {d}-2026 1812/agent.py": s for d, s in (("03-04", ADA), ("04-03", BO))}
    )
    assert found.work == {"Ada Example": "ambiguous"}


@given(
    st.datetimes(datetime(2020, 1, 13), datetime(2035, 1, 1)).map(
        lambda t: t.replace(second=0, microsecond=0)
    ),
    st.sampled_from(
        ["%b %d, %Y %I%M %p", "%d %B %Y %H%M", "%A, %d %B %Y, %I:%M %p", "%Y-%m-%d %H:%M", "%d.%m.%Y %H_%M"]
        + ["%m/%d/%Y %I:%M %p"]
    ),
)
def test_a_time_in_any_site_s_form_is_read_right_or_not_at_all(time, form):
    could_be_swapped = form[:2] in ("%d", "%m") and "%m" in form and time.month != time.day <= 12
    assert read_times([text := time.strftime(form)])[text] == (None if could_be_swapped else time)


@pytest.mark.parametrize(("logins", "cells"), [("bo", ["", "60", ""]), ("other", ["", "", ""])])
def test_a_gradescope_student_with_no_sid_is_matched_by_the_email_s_first_part(read, logins, cells):
    metadata = "submission_1:\n  :submitters:\n  - :name: Bo Sample\n    :email: bo@example.edu\n"
    members = {"submission_metadata.yml": metadata, "submission_1/agent.py": BO}
    assert read(members, CANVAS.replace(",bo,", f",{logins},")).cells == cells


def test_a_clone_is_matched_by_the_login_after_the_class_s_prefix(read):
    members = {"lab-1-ada/lab/agent.py": ADA, "lab-1-bo/lab/agent.py": BO, "lab-1-mary-cy/lab/agent.py": CY}
    assert read(members, CANVAS).cells == ["90", "60", ""]


@pytest.mark.parametrize(
    ("members", "gradebook", "work"),
    [
        ({"lab-ada/agent.py": STARTER, "lab-ada-1/agent.py": ADA}, None, {"lab-ada": "ambiguous"}),
        ({"ada.py": BO, "ada (1).zip": zipped({"agent.py": ADA})}, None, {"ada": "ambiguous"}),
        (
            {"lab-ada-1/agent.py": BO, "lab-ada-2/agent.py": ADA, "lab-bo/agent.py": BO},
            CANVAS,
            {"lab-ada": "ambiguous"},
        ),
        ({"lab-ada/agent.py": ADA, "lab-ada-1/agent.py": ADA}, None, {"lab-ada": ADA}),
        ({"s-1.py": ADA, "s-2.py": BO}, None, {"s-1": ADA, "s-2": BO}),
        ({"ada.py": ADA, "ada-1.py": BO}, CANVAS.replace(",bo,", ",ada-1,"), {"ada": ADA, "ada-1": BO}),
    ],
    ids=["twice", "downloaded twice", "the first is gone", "the same work", "numbered", "two logins"],
)
def test_two_submissions_of_one_student_are_left_to_a_person(read, members, gradebook, work):
    assert work.items() <= read(members, gradebook).work.items()


def test_a_class_is_found_inside_folders_that_wrap_it(read):
    members = {"Lab/Submissions/ada/agent.py": ADA, "Lab/Submissions/bo/agent.py": BO, "Lab/Lab.xlsx": b""}
    assert read(members).work == {"ada": ADA, "bo": BO}


def tarred(mode):
    member, buffer = tarfile.TarInfo("lab/agent.py"), io.BytesIO()
    member.size = len(KEY)
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(KEY))
    return buffer.getvalue()


def with_a_false_size(method):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("agent.py", b"#" * 1_000_000)
    return buffer.getvalue().replace((1_000_000).to_bytes(4, "little"), (100).to_bytes(4, "little"))


HANDED_IN = {
    "work.tar": (tarred("w"), KEY, ""),
    "work.tar.gz": (tarred("w:gz"), KEY, ""),
    "work.tar-1.xz": (tarred("w:xz"), KEY, ""),
    "work.7z": (b"7z\xbc\xaf\x27\x1c", "missing", "is a 7z archive"),
    "renamed.zip": (b"Rar!\x1a\x07", "missing", "is a rar archive"),
    "bzip2.zip": (with_a_false_size(zipfile.ZIP_BZIP2), "missing", "not what the zip states"),
    "lzma.zip": (with_a_false_size(zipfile.ZIP_LZMA), "missing", "not what the zip states"),
    "agent.py.txt": (KEY, KEY, "graded as agent.py"),
    "mine.py": (KEY, "missing", "may be in mine.py"),
    "beside.zip": (
        zipped({"agent.py": STARTER, "final.py": KEY}),
        "ambiguous",
        "final.py seems to hold more",
    ),
    "behind.zip": (zipped({"agent.py": KEY, "old.py": stage(2)}), KEY, "and not behind.zip/old.py"),
    "agent.py": (KEY.decode().encode("utf-16"), "missing", "saved as UTF-16"),
    "agent-1.py": (b"{\\rtf1 import json\\\n}", "missing", "saved as rich text"),
    "agent.ipynb": (b'{"cells": []}', "missing", "saved as a Jupyter notebook"),
}


@pytest.mark.parametrize("name", HANDED_IN)
def test_work_in_another_form_is_graded_or_its_note_says_what_is_there(read, name):
    content, work, note = HANDED_IN[name]
    found = read({f"exampleada_11_901_{name}": content})
    assert found.work == {"11": work} and note in found.said_of("11")


def test_millions_of_blank_rows_take_no_room(tmp_path):
    text = CANVAS + ",,,,,\n" * 1_000_000
    book = Gradebook(write_files(tmp_path, {"book.csv": text}) / "book.csv")
    assert len(book.roster.people) == 3 and len(book.table.sheet.rows) == 5


def blackboard(user, name, files):
    stem = f"Lab_1_{user}_attempt_2026-03-01-10-00-00"
    return {f"{stem}.txt": f"Name: {name} ({user})\n", **{f"{stem}_{f}": text for f, text in files.items()}}


def under(prefix):
    """How an LMS names one student's files."""
    return lambda number, files: {
        prefix.format(number, *NAMES[number].split()) + file: text for file, text in files.items()
    }


GRADESCOPE_METADATA = "".join(
    f"submission_{number}:\n  :submitters:\n  - :name: {name}\n    :sid: {990 + number}\n"
    for number, name in NAMES.items()
)
LAYOUTS = {
    "Canvas": (under("{2}{1}_{0}_90{0}_"), CANVAS),
    "Moodle": (under("{1} {2}_{0}_assignsubmission_file/"), worksheet()),
    "flat Moodle": (under("{1} {2}_{0}_assignsubmission_file_"), worksheet()),
    "Blackboard": (lambda n, files: blackboard(NAMES[n].split()[0].lower(), NAMES[n], files), BLACKBOARD),
    "Brightspace": (under("{0}-9 - {1} {2} - Mar 1, 2026 926 PM/"), BRIGHTSPACE),
    "flat Brightspace": (under("{0}-9 - {1} {2} - Mar 1, 2026 926 PM - "), BRIGHTSPACE),
    "Gradescope": (
        lambda n, files: {
            "submission_metadata.yml": GRADESCOPE_METADATA,
            **under("submission_{0}/")(n, files),
        },
        CANVAS,
    ),
    "clones": (under("lab-{1}/"), CANVAS),
}
PIECES = [
    *(
        "agent.py",
        ".py",
        ".zip",
        ".txt",
        "_",
        " - ",
        "..",
        "\\",
        "\n",
        "=",
        "𠮷" * 60,
        "11",
        "_11_9011_",
        "LATE_",
    ),
    *("ExampleAda", "anon_11_", "Ada Example_11_assignsubmission_file", "_attempt_2026-13-01-10-00-00"),
    *("Lab_1_ada_attempt_2026-03-09-10-00-00", "11-9 - Ada Example - Mar 9, 2026 926 PM", "13-04-2026 1812"),
    *("submission_metadata.yml", "submission_11", "Makefile", "steps", "index.html", "team", "lab-Ada"),
]
CHOSEN_NAMES = st.lists(st.sampled_from(PIECES) | st.text("ab1_-. é", min_size=1), min_size=1, max_size=5)
CONTENTS = st.sampled_from([CY, b"", b"Name: Ada Example (ada)\n", zipped({"../agent.py": CY})])


@pytest.mark.parametrize("with_gradebook", [True, False])
@pytest.mark.parametrize("lms", LAYOUTS)
def test_no_file_name_that_a_student_chooses_changes_another_s_row(tmp_path, lms, with_gradebook):
    named, gradebook = LAYOUTS[lms]
    others = {**named(11, {"agent.py": ADA}), **named(12, {"agent.py": BO})}

    def rows_of_the_others(files):
        found = Class(tmp_path, {**named(13, files), **others}, gradebook if with_gradebook else None)
        pages = dict(zip(found.students, safe_names(list(found.students)), strict=True))
        assert not with_gradebook or found.cells[:2] == ["90", "60"]
        return [(found.students[each], pages[each]) for each in pages if found.work[each] in (ADA, BO)]

    expected = rows_of_the_others({"agent.py": CY})
    assert len(expected) == 2

    @settings(max_examples=40)
    @given(st.dictionaries(CHOSEN_NAMES.map("".join), CONTENTS, min_size=1, max_size=6))
    def stay_the_same(files):
        assert rows_of_the_others(files) == expected

    stay_the_same()
