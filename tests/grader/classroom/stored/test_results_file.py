"""results.json reads back whole, and so do those of earlier releases."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from grader.classroom.stored.results_file import read_record, results_json
from tests.grader.classroom.room import BOOK, ONE_STEP, SCHEMA
from tests.helpers import KEY, results_in, write_files
from tests.release_1_0 import LAB

RELEASE_2_0 = Path(__file__).with_name("release_2_0")  # as it wrote them, for two made-up students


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
    assert holds(new := json.loads(results_json(record)), {**old, "format_version": 3})
    jsonschema.validate(new, SCHEMA)


def test_the_record_reads_back_as_it_was_written_with_each_upload_s_name(room):
    room.write({"lms/exampleada_LATE_11_501_Agent-2.py": ONE_STEP})
    room.review({"ada": {"override": "3"}})
    room.grade(*BOOK, "--out", "grades", path="lms")
    record = read_record(room.out / "results.json")
    assert record.rows[0].submission.uploads == ["exampleada_LATE_11_501_Agent-2.py"]
    assert results_json(record) == (room.out / "results.json").read_text("utf-8")
    jsonschema.validate(results_in(room.out), SCHEMA)


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format_version": 4}', b"[" * 100_000], ids=range(4))
def test_damaged_results_are_kept_and_the_review_sheet_restores_their_decisions(room, damage):
    room.review({"bo": {"override": "3"}})
    room.grade()
    room.write({"grades/results.json": damage})
    assert "It is kept in history/" in room.grade()
    assert room.scores()["bo"] == "3" and damage in room.snapshot().values()


def test_the_results_of_release_2_0_open_with_their_cap_as_a_penalty():
    record = read_record(RELEASE_2_0 / "results.json")
    ada, bo = record.rows
    assert (ada.final_score, ada.comment, bo.score, bo.final_score) == (22.5, "Clear.", 12, None)
    assert (bo.checks.subtotal, bo.checks.total) == (15, 12) and "This agent would" in bo.checks.penalty_note
    jsonschema.validate(json.loads(results_json(record)), SCHEMA)


def test_a_regrade_of_release_2_0_keeps_its_course_file_times_and_decisions(classroom):
    shutil.copytree(RELEASE_2_0, classroom.out)
    (classroom.folder / "course.toml").unlink()
    classroom.write({"in/ada.py": KEY, "in/bo.py": KEY})
    classroom.review({"bo": {"style": "1"}})
    classroom.grade()
    assert classroom.scores() == {"ada": "22.5", "bo": "21"}
