"""The output folder's files change together or not at all, and no result is lost."""

import errno
import shlex
from pathlib import Path

import pytest

from grader.classroom.stored.output_folder import OutputFolder
from grader.errors import InputError
from tests.grader.classroom.room import BOOK, BOTH_STEPS, TWO_STEPS
from tests.helpers import KEY, grades_in, results_in, write_files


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
