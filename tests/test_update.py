"""`agentlab update` keeps a student's code, and refreshes the rest."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring.handout import handout_members
from grader.course import Course
from grader.course.definitions import definitions_in, rules_in
from grader.errors import InputError
from grader.learner.update import refreshed, update_lab
from tests.helpers import AGENT, COURSE, KEY, ROOT, STARTER, agentlab, edited, stage, write_files, zipped
from tests.release_1_0 import FINISHED, LAB

OLD_RULE, NEW_RULE = "gives []. Text", "gives an empty list. Text"
CORRECTED = edited(STARTER, OLD_RULE, NEW_RULE)
LESSON = "steps/01_parse/lesson.md"


@pytest.fixture(scope="module")
def members():
    return handout_members(COURSE)[0]


@pytest.fixture
def student(tmp_path, members):
    return write_files(tmp_path / "student", {**members, AGENT: stage(2)})


def update(student, members):
    (student.parent / "new.zip").write_bytes(zipped(members))
    update_lab(Course(student), student.parent / "new.zip", ask=False)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def code_of(source):
    found = definitions_in(source)
    return {
        name: each.essence for name, each in found.items() if not any(n.startswith(f"{name}.") for n in found)
    }


def test_the_code_stays_and_the_rest_is_refreshed_with_a_backup(student, members):
    own = {"lab/mine.py": b"1", "steps/01_parse/notes.md": b"2", ".agentlab/progress.json": b"{}"}
    write_files(student, {**own, "steps/01_parse/test_old.py": b"3", ".gitignore": b".env\n"})
    new = {**members, AGENT: CORRECTED, "steps/starter/agent.py": CORRECTED, LESSON: b"Corrected"}
    update(student, {f"handout/{name}": content for name, content in new.items()})

    after = contents(student)
    assert after[AGENT] == edited(stage(2), OLD_RULE, NEW_RULE) and after[LESSON] == b"Corrected"
    assert own.items() <= after.items() and "steps/01_parse/test_old.py" not in after
    assert after[".gitignore"] == members[".gitignore"] + b".env\n"
    backup = contents(student / ".agentlab/backups/update-1")
    assert (backup[AGENT], backup[LESSON], backup["steps/01_parse/test_old.py"]) == (
        stage(2),
        members[LESSON],
        b"3",
    )

    update(student, new)
    assert contents(student) == after


@pytest.mark.slow
def test_it_asks_first(student, members):
    write_files(student, {"new.zip": zipped({**members, LESSON: b"Corrected"})})
    assert "Your code is kept" in agentlab("update", "new.zip", cwd=student, typed="n\n", status=1)
    assert (student / LESSON).read_bytes() == members[LESSON]
    agentlab("update", "new.zip", "--yes", cwd=student)
    assert (student / LESSON).read_bytes() == b"Corrected"


@pytest.mark.parametrize("broken", [KEY + b"def (", KEY.decode().encode("utf-16")], ids=["syntax", "UTF-16"])
def test_a_file_that_python_cannot_read_is_left_as_it_is(student, members, broken, capsys):
    update(write_files(student, {AGENT: broken}), {**members, AGENT: CORRECTED, LESSON: b"Corrected"})
    assert (student / AGENT).read_bytes() == broken and (student / LESSON).read_bytes() == b"Corrected"
    assert "update again" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("extra", "cause"), [({"../outside.py": b""}, "points outside"), (None, "is not a handout")], ids=str
)
def test_a_zip_that_is_no_handout_changes_nothing(student, members, extra, cause):
    before = contents(student)
    with pytest.raises(InputError, match=cause):
        update(student, {**members, **extra} if extra else {AGENT: STARTER})
    assert contents(student) == before and not (student.parent / "outside.py").exists()


def test_the_instructors_own_lab_is_not_overwritten(lab, members):
    with pytest.raises(InputError, match="has the answer key"):
        update(lab, members)


@pytest.mark.slow
def test_a_lab_from_release_1_0_becomes_a_new_one(tmp_path, members):
    old = {name: content for name, content in LAB.items() if not name.startswith("steps/solution/")}
    student = write_files(tmp_path / "old", {**old, **FINISHED, "grader/worker/gone.py": b""})
    update(student, members)
    assert not (student / "grader/worker/gone.py").exists()
    assert list(rules_in((student / AGENT).read_bytes())) == list(rules_in(STARTER))
    assert "100 of 100 points" in agentlab("check", cwd=student)


def test_given_code_is_corrected_unless_the_student_changed_it():
    def corrected(source):
        source = edited(source, "A model cannot run anything.", "A model runs nothing.")
        return edited(source, "print(text, file=sys.stderr)", "warnings.warn(text)")

    new = edited(corrected(STARTER), "import time\n", "import time\nimport warnings\n")
    merged = refreshed(stage(1), STARTER, new)
    assert merged.replace(b"import warnings\n", b"", 1) == corrected(stage(1)) != merged

    mine = edited(stage(1), "print(text, file=sys.stderr)", "print(text, file=sys.stderr)  # mine")
    assert code_of(refreshed(mine, STARTER, new)) == code_of(mine)


@settings(max_examples=15)
@given(
    st.sampled_from(sorted(ROOT.glob("tests/solutions/*/agent.py"))),
    st.sampled_from([b"\n", b"\r\n"]),
    st.sampled_from([b"", codecs.BOM_UTF8]),
)
def test_code_in_any_style_and_saved_in_any_way_only_gets_the_new_rules(path, newline, bom):
    mine = bom + path.read_bytes().replace(b"\n", newline)
    merged = refreshed(mine, STARTER, CORRECTED)
    assert code_of(merged) == code_of(mine) and NEW_RULE.encode() in merged
    assert merged.startswith(bom) and merged.count(b"\n") == merged.count(newline)
    assert refreshed(merged, CORRECTED, CORRECTED) == merged
