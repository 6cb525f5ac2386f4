"""From a download, as it comes, to each student's files."""

import io
import stat
import zipfile
from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.formats import archives
from grader.classroom.formats.entries import Entry
from grader.classroom.lms import recognise
from grader.classroom.lms.roster import Roster
from grader.classroom.reading.downloads import read_download
from grader.classroom.reading.selection import Picker
from grader.errors import InputError
from tests.helpers import AGENT, COURSE, KEY, STARTER, write_files, zipped

OLD, NEW = b"print('old')\n", b"print('new')\n"
METADATA = """\
---
submission_11:
  :submitters:
  - :name: Ada Example
    :sid: '007'
    :email: ada@example.edu
  - :name: Bo Sample
    :sid: 0123
    :email: bo@example.edu
  :created_at: 2026-03-01 02:52:07.938335000 Z
  :history:
  - :created_at: 2026-02-01 00:00:00.000000000 Z
...
submission_12:
  :submitters:
  - :name: Cy Placeholder
    :sid:
    :email: cy@example.edu
  :created_at: 2026-03-01 09:00:00.000000000 -08:00
"""


@pytest.fixture(params=["zip", "folder", "zip of a folder"])
def read(request, tmp_path):
    def read(members):
        path = tmp_path / "download"
        if request.param == "folder":
            write_files(path, members)
        else:
            prefix = "" if request.param == "zip" else "Lab 1/"
            path.write_bytes(zipped({prefix + name: content for name, content in members.items()}))
        return read_path(path)

    return read


def read_path(path):
    submissions, notices = read_download(path, Picker(COURSE, COURSE.core_steps), path / "grades")
    assert len({each.student for each in submissions}) == len(submissions)
    return {each.student: each for each in submissions}, notices


def work_of(students):
    return {student: each.files.get(AGENT, each.status) for student, each in students.items()}


def test_canvas(read):
    students, _ = read(
        {
            "exampleada_LATE_5362_74575_agent-1.py": NEW,
            "exampleada_5362_9999_agent.py": OLD,
            "de_la_muestrazoë_12_100_agent-0f8fad5b-d9cb-469f-a165-70867728950e.py": NEW,
            "samplebo_13_101_agent (1).py": NEW,
            "LATE_anon_14_102_lab_2_3_final.zip": zipped({"lab/agent.py": NEW}),
            "dummydee_15_103_report.pdf": b"%PDF",
        }
    )
    assert work_of(students) == {"5362": NEW, "12": NEW, "13": NEW, "14": NEW, "15": "missing"}
    assert [student for student, each in students.items() if each.marked_late] == ["14", "5362"]
    assert students["12"].name == "de_la_muestrazoë"
    assert "report.pdf" in students["15"].notes[0]


def test_moodle(read):
    students, _ = read(
        {
            "Ada Example_11_assignsubmission_file/agent.py": NEW,
            "Ada Example_11_assignsubmission_onlinetext/onlinetext.html": b"Done",
            "Zoë de_Muestra_12_assignsubmission_file_/Agent.py": NEW,
            "Bo Sample_13_assignsubmission_file_agent.py": NEW,
        }
    )
    assert work_of(students) == {"11": NEW, "12": NEW, "13": NEW}
    assert students["12"].name == "Zoë de_Muestra"


def test_blackboard(read):
    def attempt(username, day, name, source):
        stem = f"Lab_1_{username}_attempt_2026-03-0{day}-10-00-00"
        receipt = {f"{stem}.txt": f"Name: {name} ({username})\r\nAssignment: Lab_1\r\n"} if name else {}
        return receipt | ({f"{stem}_agent.py": source} if source else {})

    students, _ = read(
        attempt("a_example", 2, "Ada Example", NEW)
        | attempt("a_example", 1, "Ada Example", OLD)
        | attempt("b_sample", 1, None, NEW)
        | attempt("cy", 1, "Cy (CJ) Placeholder", OLD)
        | attempt("cy", 2, "Cy (CJ) Placeholder", None)
    )
    assert work_of(students) == {"a_example": NEW, "b_sample": NEW, "cy": "missing"}
    assert (students["a_example"].name, students["a_example"].time) == (
        "Ada Example",
        datetime(2026, 3, 2, 10),
    )
    assert "no receipt" in students["b_sample"].notes[0]
    assert "There is an earlier one" in students["cy"].notes[-1]


def test_brightspace(read):
    students, notices = read(
        {
            "1-9 - Ada Example - Sep 24, 2024 926 PM/agent.py": NEW,
            "1-9 - Ada Example - Sep 24, 2024 1226 PM/agent.py": OLD,
            "2-9 - Bo Sample - Sep 24, 2024 1201 AM/agent.py": OLD,
            "3-9 - Bo Sample - Sep 25, 2024 100 AM/agent.py": NEW,
            "index.html": b"<html>",
        }
    )
    assert work_of(students) == {"Ada Example": NEW, "Bo Sample (2)": OLD, "Bo Sample (3)": NEW}
    assert students["Bo Sample (2)"].time == datetime(2024, 9, 24, 0, 1)
    assert "same name" in students["Bo Sample (3)"].notes[0]
    assert notices == []


def test_gradescope(read):
    export = {"submission_metadata.yml": METADATA, "submission_11/lab/agent.py": NEW}
    students, _ = read({f"assignment_5_export/{name}": content for name, content in export.items()})
    assert work_of(students) == {"007": NEW, "0123": NEW, "cy@example.edu": "missing"}
    assert students["007"].time == datetime(2026, 3, 1, 2, 52, 7, tzinfo=timezone.utc)
    assert students["cy@example.edu"].time == datetime(2026, 3, 1, 17, tzinfo=timezone.utc)


def test_the_usual_mess_in_a_plain_folder(read):
    students, notices = read(
        {
            "single.py": NEW,
            "mac.zip": zipped({"__MACOSX/._agent.py": b"\0", "agent.py": NEW}),
            "nested/lab/lab/agent.py": NEW,
            "capital/Agent.py": NEW,
            "twice.zip": zipped({"inner.zip": zipped({"lab\\agent.py": NEW})}),
            "zoe\u0308/agent.py": NEW,
            "copies/agent.py": NEW,
            "copies/agent (1).py": NEW.replace(b"\n", b"\r\n"),
            "beside-the-starter/lab/agent.py": STARTER,
            "beside-the-starter/mine/agent.py": NEW,
            "two/old/agent.py": OLD,
            "two/new/agent.py": NEW,
            "damaged.zip": b"PK not really",
            "tarball.tar.gz": b"",
            "notes.txt": b"",
        }
    )
    found = work_of(students)
    assert found.pop("copies").strip() == NEW.strip()
    graded = ["single", "mac", "nested", "capital", "twice", "zoë", "beside-the-starter"]
    assert found == dict.fromkeys(graded, NEW) | {
        "two": "ambiguous",
        "damaged": "missing",
        "tarball": "missing",
    }
    assert "new/agent.py" in students["two"].notes[0] and "old/agent.py" in students["two"].notes[0]
    assert "damaged" in students["damaged"].notes[0]
    assert notices == ["notes.txt is not a submission, so it was not used."]


def test_a_file_with_no_work_is_graded_and_needs_a_person(read):
    students, _ = read({"empty.py": b"\n", "starter.py": STARTER.replace(b"\n", b"\r\n"), "begun.py": NEW})
    assert {each.status for each in students.values()} == {"graded"}
    assert {student for student, each in students.items() if each.actions} == {"empty", "starter"}
    assert "unchanged starter" in students["starter"].notes[0]


def test_a_single_git_clone_is_named_after_its_folder(tmp_path):
    clone = {
        "Makefile": b"",
        "lab/agent.py": NEW,
        "steps/starter/agent.py": STARTER,
        "steps/solution/agent.py": KEY,
        ".venv/lib/python3.12/site-packages/x/agent.py": OLD,
        "env/lib/python3.12/site-packages/y/agent.py": OLD,
    }
    write_files(tmp_path / "lab1-ada", clone)
    assert work_of(read_path(tmp_path)[0]) == {"lab1-ada": NEW}


def test_only_the_steps_own_files_are_taken(tmp_path):
    write_files(tmp_path / "ada", {"lab/agent.py": NEW, "lab/tools.py": OLD, "conftest.py": OLD})
    assert read_path(tmp_path)[0]["ada"].files == {AGENT: NEW}


def test_no_path_or_link_leads_out_of_a_submission(tmp_path):
    link = zipfile.ZipInfo("agent.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {
        "climber.zip": zipped({"../../agent.py": NEW}),
        "linker.zip": zipped({link: "../ada/agent.py"}),
    }
    folder = write_files(tmp_path / "in", {**members, "ada/agent.py": NEW, "copier/notes.txt": b""})
    (folder / "copier/agent.py").symlink_to("../ada/agent.py")
    before = set(tmp_path.parent.rglob("agent.py"))
    students, _ = read_path(folder)
    assert work_of(students) == {"ada": NEW} | dict.fromkeys(["climber", "copier", "linker"], "missing")
    assert "points outside" in students["climber"].notes[0] and "link" in students["copier"].notes[0]
    assert set(tmp_path.parent.rglob("agent.py")) == before


def test_an_archive_past_a_limit_is_refused_alone_with_the_limit_named(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "STUDENT_FILES", 20)
    monkeypatch.setattr(archives, "STUDENT_BYTES", 2 * archives.MEGABYTE)
    deep = zipped({"agent.py": NEW})
    for _ in range(3):
        deep = zipped({"inner.zip": deep})
    members = {
        "many.zip": zipped({f"{n}.txt": b"" for n in range(21)}),
        "bomb.zip": zipped({"agent.py": bytes(3 * archives.MEGABYTE)}),
        "deep.zip": deep,
        "long/agent.py": b"#" * 300_000,
        "fine.py": NEW,
    }
    students, _ = read_path(write_files(tmp_path, members))
    assert students.pop("fine").status == "graded"
    limits = {"many": "20 files", "bomb": "2 MB", "deep": "3 zips", "long": "256 KB"}
    assert all(limits[name] in each.notes[0] and each.status == "missing" for name, each in students.items())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a zip", "is not a zip"),
        (zipped({"readme.txt": b""}), "holds no submissions"),
        (zipped({"submission_metadata.yml": "- [a"}), "cannot be read"),
        (zipped({f"{n}.py": b"" for n in range(11)}), "past the limit of 10 files"),
    ],
    ids=["not a zip", "empty", "bad metadata", "too many"],
)
def test_a_download_that_cannot_be_used_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "DOWNLOAD_FILES", 10)
    with pytest.raises(InputError, match=cause):
        read_path(write_files(tmp_path, {"download.zip": content}) / "download.zip")


NAMES = st.text("abzł李_-' ", min_size=1, max_size=12)
NUMBERS = st.integers(1, 10**12)


def only_upload(name):
    items = {name: [Entry((name,), open=object)]}
    [upload] = recognise(items, set()).uploads(items, Roster([]))
    return upload.account, upload.name, upload.late, upload.entries[0].path


@given(NAMES, st.booleans(), NUMBERS, NUMBERS, st.from_regex(r"[a-z0-9_ ()-]{1,15}\.py", fullmatch=True))
def test_any_canvas_or_moodle_name_is_read_back(name, late, user, attachment, file):
    assert only_upload(f"{name}{'_LATE' * late}_{user}_{attachment}_{file}") == (str(user), name, late, file)
    assert only_upload(f"{name}_{user}_assignsubmission_file_{file}") == (str(user), name, False, file)


@given(st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_gives_entries_or_a_reason_and_never_a_crash(place, noise):
    whole = zipped({"lab/agent.py": NEW * 20, "inner.zip": zipped({"a.py": OLD})})
    damaged = whole[:place] + noise + whole[place + len(noise) :]
    outer = Entry(("ada.zip",), len(damaged), lambda: io.BytesIO(damaged))
    for entry in archives.with_zips_opened([outer]):
        try:
            assert entry.read(10_000) in (NEW * 20, OLD, b"")
        except InputError as error:
            assert "ada.zip" in str(error)


IMPORTS = b"import helpers\nfrom mine.deep import x\nimport tools\n"


@pytest.mark.parametrize("folder", ["ada/", "ada/work/lab/"])
def test_the_modules_that_the_work_imports_are_taken_with_it(read, folder):
    own = {"agent.py": IMPORTS, "helpers.py": KEY, "mine/__init__.py": b"", "mine/deep.py": NEW}
    others = {"unused.py": OLD, "tools.py": OLD, "old/helpers.py": OLD}
    students, _ = read(
        {folder + name: source for name, source in (own | others).items()} | {"bo.py": IMPORTS}
    )
    assert students["ada"].files == {f"lab/{name}": source for name, source in own.items()}
    assert students["bo"].files == {AGENT: IMPORTS}


def test_the_latest_upload_of_a_module_counts_and_one_that_cannot_be_read_gives_no_score(read):
    ada = {"1_agent.py": IMPORTS, "2_helpers.py": OLD, "3_agent-1.py": IMPORTS, "4_helpers-1.py": NEW}
    bo = {"bo_12_5_agent.py": IMPORTS, "bo_12_6_helpers.py": "x = 1".encode("utf-16")}
    students, _ = read({f"ada_11_{name}": source for name, source in ada.items()} | bo)
    assert students["11"].files["lab/helpers.py"] == NEW and students["12"].status == "missing"
