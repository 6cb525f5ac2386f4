"""The record, the cache and the output folder: no wrong grade is kept, and no result is lost."""

import errno
import json
import shlex
from importlib import metadata
from pathlib import Path

import jsonschema
import pytest

from grader.classroom.checking.versions import installed_versions
from grader.classroom.copies import similarity
from grader.classroom.stored.output_folder import OutputFolder
from grader.classroom.stored.results_file import read_record, results_json
from grader.errors import GraderError, InputError
from tests.grader.classroom.room import BOTH_STEPS, GRADEBOOK, ONE_STEP, TWO_STEPS
from tests.helpers import COURSE, KEY, ROOT, grades_in, need, results_in, write_files
from tests.release_1_0 import LAB

SCHEMA = json.loads((ROOT / "docs/results.schema.json").read_bytes())
BOOK = ("--gradebook", "book.csv", "--column", "Lab 1")


@pytest.fixture
def room(classroom):
    classroom.write({"in/ada.py": BOTH_STEPS, "in/bo.py": ONE_STEP, "book.csv": GRADEBOOK})
    classroom.grade()
    classroom.checked.clear()
    return classroom


def holds(new, old):
    """Whether every value of `old` is in `new`, in the same place."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_the_results_of_release_1_0_open_whole(tmp_path):
    old = json.loads(LAB["grades/results.json"])
    record = read_record(write_files(tmp_path, {"r.json": LAB["grades/results.json"]}) / "r.json")
    assert [row.score for row in record.rows] == [105, 99.5, 45, None]
    assert record.scoring.total_cap == 100
    assert holds(new := json.loads(results_json(record)), {**old, "format_version": 2})
    jsonschema.validate(new, SCHEMA)


def test_the_record_reads_back_as_it_was_written_with_each_upload_s_name(room):
    room.write({"lms/exampleada_LATE_11_501_Agent-2.py": ONE_STEP})
    room.review({"ada": {"override": "3"}})
    room.grade(*BOOK, "--out", "grades", path="lms")
    record = read_record(room.out / "results.json")
    assert record.rows[0].submission.uploads == ["exampleada_LATE_11_501_Agent-2.py"]
    assert results_json(record) == (room.out / "results.json").read_text("utf-8")
    jsonschema.validate(results_in(room.out), SCHEMA)


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format_version": 3}', b"[" * 100_000], ids=range(4))
def test_damaged_results_are_kept_and_the_review_sheet_restores_their_decisions(room, damage):
    room.review({"bo": {"override": "3"}})
    room.grade()
    room.write({"grades/results.json": damage})
    assert "It is kept in history/" in room.grade()
    assert room.scores()["bo"] == "3" and damage in room.snapshot().values()


def test_a_regrade_prints_and_keeps_what_changed_and_why(room):
    room.write({"in/bo.py": BOTH_STEPS})
    assert "bo: 10 → 20 (other files; step 2 0 → 10)" in room.grade()
    room.write({"course.toml": TWO_STEPS.replace("parse = 10", "parse = 5")})
    assert "ada: 20 → 15 (a change in the steps or their points; step 1 10 → 5)" in room.grade()
    assert "No score changed" in room.grade()
    kept = (room.out / "changes.csv").read_text("utf-8").splitlines()[1:]
    assert [line.split(",")[:2] for line in kept] == [["2", "bo"], ["3", "ada"], ["3", "bo"]]
    assert room.checked == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry["steps"].pop(),
        lambda entry: entry["steps"][1]["checks"].pop(),
        lambda entry: entry["steps"][0]["checks"][0].update(failure={"message": "no"}),
        lambda entry: entry.pop("checksum"),
    ],
    ids=["a step", "a check", "an outcome", "as in 1.0"],
)
def test_a_cache_entry_that_is_not_whole_is_never_used(room, damage):
    for path in room.out.glob(".cache/*.json"):
        damage(entry := json.loads(path.read_bytes()))
        path.write_text(json.dumps(entry))
    room.grade()
    assert (room.scores(), len(room.checked)) == ({"ada": "20", "bo": "10"}, 2)


def test_a_fault_of_the_machine_s_is_tried_again_is_an_error_and_is_never_cached(room):
    source = BOTH_STEPS + b"# new\n"
    room.write({"in/bo.py": source})
    room.faults[source] = [GraderError("The disk is full.")] * 3
    assert "The disk is full" in room.grade(status=1)
    assert (room.column("status"), room.scores()["bo"]) == ({"ada": "graded", "bo": "error"}, "")
    assert room.scores("last-good") == {"ada": "20", "bo": "10"}
    room.grade()
    assert (room.scores()["bo"], room.checked) == ("20", [source] * 4)


@pytest.mark.parametrize("package", ["anthropic", "mcp"])
def test_the_versions_have_every_package_that_a_graded_step_requires(package):
    need(any(metadata.distributions(name=package)), package)
    steps = [step for step in COURSE.steps if package in step.requires]
    assert installed_versions(steps)[package] == metadata.version(package)
    assert package not in installed_versions(COURSE.core_steps)


@pytest.mark.parametrize("package", ["openai", "pydantic-core"])
def test_a_new_version_of_a_package_causes_a_recheck(room, monkeypatch, package):
    real = metadata.Distribution.version.fget
    newer = property(lambda each: "99" if each.name.replace("_", "-") == package else real(each))
    monkeypatch.setattr(metadata.Distribution, "version", newer)
    room.grade()
    assert len(room.checked) == 2


def test_names_that_are_long_or_alike_get_pages_of_their_own(room):
    names = ["𝒜" * 60, "𝒜" * 59 + "b", "CON", "a b", "a_b"]
    room.write({f"in/{name}/agent.py": ONE_STEP for name in names})
    room.grade()
    assert [room.scores()[name] for name in names] == ["10"] * 5
    assert len(list(room.out.glob("feedback/*.html"))) == 7


@pytest.mark.parametrize(("error", "status"), [(MemoryError, 0), (KeyboardInterrupt, 130)])
def test_grades_are_written_before_submissions_are_compared(room, monkeypatch, error, status):
    def compare(*_):
        assert room.scores() == {"ada": "20", "bo": "20"}
        raise error

    monkeypatch.setattr(similarity, "compare", compare)
    room.write({"in/bo.py": BOTH_STEPS})
    said = room.grade(status=status)
    assert "submissions were not compared" in said and "AssertionError" not in said
    assert results_in(room.out)["similarity"]["measured"] is False


def test_one_student_s_file_is_graded_beside_the_class(room):
    before = room.snapshot()
    room.write({"late.py": ONE_STEP})
    assert "late: 10 of 20" in room.grade(path="late.py")
    assert room.scores("one-student") == {"late": "10"}
    assert before.items() <= room.snapshot().items()


def test_a_second_assignment_keeps_the_first_and_takes_none_of_its_decisions(room):
    room.review({"bo": {"override": "3"}})
    room.grade()
    before = room.snapshot()
    room.write({"course.toml": "[steps]\n4 = 10", "in/ada.py": KEY})
    room.grade()
    assert room.scores() == {"ada": "10", "bo": "0"}
    kept = max((room.out / "history").iterdir())
    assert all((kept / name).read_bytes() == old for name, old in before.items() if "history" not in name)


def test_a_run_that_changes_nothing_leaves_everything_as_it_was(room):
    before = room.snapshot()
    room.grade()
    assert room.snapshot() == before


@pytest.mark.parametrize("name", ["grades.csv", "results.json", "index.html"])
@pytest.mark.parametrize(("method", "code"), [("write_bytes", errno.ENOSPC), ("replace", errno.EACCES)])
def test_a_full_disk_or_an_open_file_changes_nothing_and_is_named(room, monkeypatch, name, method, code):
    room.write({"in/bo.py": BOTH_STEPS})
    before, real = room.snapshot(), getattr(Path, method)

    def fail(path, argument):
        if path.name == name:
            raise OSError(code, "It failed")
        return real(path, argument)

    monkeypatch.setattr(Path, method, fail)
    with pytest.raises(InputError, match=f"grades/{name} cannot be written: It failed"):
        room.grade(*BOOK)
    assert room.snapshot() == before


@pytest.mark.parametrize("moves", range(5))
def test_an_interruption_at_any_move_is_undone(tmp_path, monkeypatch, moves):
    old = {"results.json": b"old", "feedback/a.html": b"old"}
    folder, real, left = OutputFolder(write_files(tmp_path, old)), Path.replace, iter(range(moves, -99, -1))

    def move(path, target):
        if next(left) == 0:
            raise KeyboardInterrupt
        return real(path, target)

    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(KeyboardInterrupt):
        folder.replace([("results.json", "new"), ("feedback/b.html", "new"), ("gradebook.csv", "new")])
    assert {p.relative_to(tmp_path).as_posix(): p.read_bytes() for p in tmp_path.rglob("*.*")} == old


def test_the_next_run_undoes_the_moves_of_one_that_was_killed(tmp_path):
    OutputFolder(
        write_files(tmp_path, {".old/results.json": "old", ".old/grades.csv": "old", "grades.csv": "new"})
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "results.json": "old",
        "grades.csv": "old",
    }


def test_a_sheet_that_is_saved_during_a_run_is_not_replaced(tmp_path):
    folder = OutputFolder(tmp_path)
    write_files(tmp_path, {"review.csv": "typed"})
    with pytest.raises(InputError, match="changed during this run"):
        folder.replace([("review.csv", "new")])
    assert (tmp_path / "review.csv").read_text() == "typed"


def test_overwritten_cells_and_grades_over_the_maximum_are_listed(room):
    adjustment = '[[adjustments]]\nstudent = "ada"\npoints = 22\nreason = "Extra."'
    room.write({"course.toml": TWO_STEPS + adjustment, "book.csv": GRADEBOOK.replace("bo,A,", "bo,A,7.5")})
    said = room.grade(*BOOK)
    assert "7.5 → 10" in said and "maximum" in said and "42" in said


def test_the_output_folder_alone_reproduces_the_grades(room, monkeypatch):
    policy = "[manual]\nstyle = 5\n[deadline]\ndue = 2026-03-01T12:00:00Z\npercent_per_day = 10\n"
    room.write({"course.toml": TWO_STEPS + policy, "times.csv": "student,time\nada,2026-03-02 13:00"})
    room.write({"ta.csv": "student,style,partner,override\nada,5,cy,\nbo,,,4"})
    room.grade(*BOOK, "--times", "times.csv", "--review", "ta.csv", "--seed", "it's secret")
    assert sorted(room.scores().values()) == ["20", "20", "4"]

    [command] = [
        line for line in (room.out / "inputs/README.txt").read_text().splitlines() if "--out again" in line
    ]
    _, _, path, *arguments = shlex.split(command)
    (room.folder / "course.toml").unlink()
    monkeypatch.chdir(room.out)
    room.grade(*arguments, path=path)
    assert grades_in(room.out / "again") == grades_in(room.out)
    assert results_in(room.out / "again")["seed"] == "it's secret"


def test_the_note_names_a_missing_file_once(classroom):
    course_file = "format_version = 2\n[steps]\n1 = 10\n8 = 10\n"
    classroom.write({"course.toml": course_file, "in/ada/agent.py": ONE_STEP})
    classroom.grade()
    assert classroom.column("note") == {"ada": "There is no physics.py."}
