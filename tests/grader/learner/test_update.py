"""`agentlab update` keeps whatever a student wrote, and renews the rest."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course import Course
from grader.course.definitions import definitions_in
from grader.course.fingerprints import FINGERPRINTS
from grader.errors import InputError
from grader.learner.merge import merged
from grader.learner.update import read_handout, update_lab
from tests.helpers import AGENT, KEY, ROOT, STARTER, agentlab, edited, stage, unwrapped, write_files, zipped

OLD_RULE, NEW_RULE = "gives []. Text", "gives an empty list. Text"
CORRECTED = edited(STARTER, OLD_RULE, NEW_RULE)
LESSON = "steps/01_parse/lesson.md"
NOTEBOOK, OLD_CHECK = "lab/workshop.ipynb", "steps/01_parse/test_parse.py"


@pytest.fixture
def members(handout):
    """All that an update looks at, without the hundreds of files that it treats alike."""
    wanted = (
        ".gitignore",
        "Makefile",
        FINGERPRINTS,
        AGENT,
        NOTEBOOK,
        "lab/tools.py",
        "steps/starter/agent.py",
    )
    return {name: handout[name] for name in handout if name in wanted or name.startswith("steps/01_")}


@pytest.fixture
def student(tmp_path, members):
    return write_files(tmp_path / "student", {**members, AGENT: stage(2)})


def update(student, members):
    (student.parent / "new.zip").write_bytes(zipped(members))
    update_lab(Course(student), read_handout(student.parent / "new.zip"))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def code_of(source):
    found = definitions_in(source)
    return {
        name: each.essence for name, each in found.items() if not any(n.startswith(f"{name}.") for n in found)
    }


def with_starter(members, starter):
    return {**members, AGENT: starter, "steps/starter/agent.py": starter, LESSON: b"Corrected"}


def test_the_code_stays_and_the_rest_is_renewed_with_a_backup(student, members):
    own = {"lab/mine.py": b"1", "steps/01_parse/notes.md": b"2", ".agentlab/progress.json": b"{}"}
    write_files(student, {**own, ".gitignore": b"secret\n", LESSON: members[LESSON].replace(b"\n", b"\r\n")})
    before, new = contents(student), with_starter(members, CORRECTED)
    del new[OLD_CHECK]
    update(student, {f"handout/{name}": content for name, content in new.items()})

    after = contents(student)
    assert after[AGENT] == edited(stage(2), OLD_RULE, NEW_RULE) and after[LESSON] == b"Corrected"
    assert own.items() <= after.items() and OLD_CHECK not in after
    assert after[".gitignore"] == members[".gitignore"] + b"secret\n"
    backup = contents(student / ".agentlab/backups/update-1")
    assert all(backup[name] == before[name] for name in (AGENT, LESSON, OLD_CHECK))

    update(student, new)
    assert contents(student) == after


@pytest.mark.parametrize("name", [NOTEBOOK, "lab/tools.py", LESSON, "docs/new.md"])
def test_any_file_that_the_learner_changed_is_theirs(student, members, name, capsys):
    write_files(student, {name: b"mine", OLD_CHECK: b"mine too"})
    del members[OLD_CHECK]
    for version in (members.get(name, b"first"), b"second", b"second"):
        update(student, {**members, name: version})
        after = contents(student)
        assert (after[name], after[OLD_CHECK], after[f".agentlab/new/{name}"]) == (
            b"mine",
            b"mine too",
            version,
        )
        assert f"You changed {name}, so it is kept" in unwrapped(capsys.readouterr().out)


@pytest.mark.parametrize(
    "mine", [STARTER, STARTER + b"# mine\n", stage(1)], ids=["untouched", "a note", "begun"]
)
def test_a_stub_is_never_filled_in(student, members, mine, capsys):
    update(write_files(student, {AGENT: mine}), with_starter(members, KEY))
    assert (student / AGENT).read_bytes() == mine
    assert "now has code for parse_tool_calls" in unwrapped(capsys.readouterr().out)


def test_code_that_was_given_never_becomes_a_stub():
    assert merged(stage(2), stage(2), CORRECTED) == edited(stage(2), OLD_RULE, NEW_RULE)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [(KEY + b"def (", "syntax error"), (KEY.decode().encode("utf-16"), "UTF-16")],
    ids=range(2),
)
def test_the_correction_comes_once_a_broken_file_is_fixed(student, members, broken, cause):
    before, new = contents(write_files(student, {AGENT: broken})), with_starter(members, CORRECTED)
    with pytest.raises(InputError, match=f"{cause}.*update again"):
        update(student, new)
    assert contents(student) == before

    update(write_files(student, {AGENT: KEY}), new)
    assert (student / AGENT).read_bytes() == edited(KEY, OLD_RULE, NEW_RULE)


@pytest.mark.slow
def test_it_asks_first(student, members):
    write_files(student, {"new.zip": zipped({**members, LESSON: b"Corrected"})})
    assert "Your code is kept" in agentlab("update", "new.zip", cwd=student, typed="n\n", status=1)
    assert (student / LESSON).read_bytes() == members[LESSON]
    agentlab("update", "new.zip", "--yes", cwd=student)
    assert (student / LESSON).read_bytes() == b"Corrected"


@pytest.mark.parametrize(
    ("extra", "cause"), [({"../outside.py": b""}, "points outside"), (None, "is not a handout")], ids=str
)
def test_a_zip_that_is_no_handout_changes_nothing(student, members, extra, cause):
    before = contents(student)
    with pytest.raises(InputError, match=cause):
        update(student, {**members, **extra} if extra else {AGENT: STARTER})
    assert contents(student) == before and not (student.parent / "outside.py").exists()


def test_the_instructors_own_lab_takes_no_handout(lab, members):
    write_files(lab, {"new.zip": zipped(members)})
    assert "has the answer key" in agentlab("update", "new.zip", "--yes", cwd=lab, status=2)


def test_given_code_is_corrected_unless_the_student_changed_it():
    def corrected(source):
        source = edited(source, "A model cannot run anything.", "A model runs nothing.")
        return edited(source, "print(text, file=sys.stderr)", "warnings.warn(text)")

    new = edited(corrected(STARTER), "import time\n", "import time\nimport warnings\n")
    after = merged(stage(1), STARTER, new)
    assert after.replace(b"import warnings\n", b"", 1) == corrected(stage(1)) != after

    mine = edited(stage(1), "print(text, file=sys.stderr)", "print(text, file=sys.stderr)  # mine")
    assert code_of(merged(mine, STARTER, new)) == code_of(mine)


@settings(max_examples=10)
@given(
    st.sampled_from(sorted(ROOT.glob("tests/solutions/*/agent.py"))),
    st.sampled_from([b"\n", b"\r\n"]),
    st.sampled_from([b"", codecs.BOM_UTF8]),
)
def test_code_in_any_style_and_saved_in_any_way_only_gets_the_new_rules(path, newline, bom):
    mine = bom + path.read_bytes().replace(b"\n", newline)
    after = merged(mine, STARTER, CORRECTED)
    assert code_of(after) == code_of(mine) and NEW_RULE.encode() in after
    assert after.startswith(bom) and after.count(b"\n") == after.count(newline)
    assert merged(after, CORRECTED, CORRECTED) == after
