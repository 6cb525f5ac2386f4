"""A second run into the same folder."""

import pytest

from grader.classroom.copies import similarity
from grader.errors import InputError
from tests.grader.classroom.room import BOOK, BOTH_STEPS, GRADEBOOK, ONE_STEP, TWO_STEPS
from tests.helpers import results_in


def test_a_regrade_prints_and_keeps_what_changed_and_why(room):
    room.write({"in/bo.py": BOTH_STEPS})
    assert "bo: 10 → 20 (other files; step 2 0 → 10)" in room.grade()
    room.write({"course.toml": TWO_STEPS.replace("parse = 10", "parse = 5")})
    assert "ada: 20 → 15 (a change in the steps or their points; step 1 10 → 5)" in room.grade()
    assert "No score changed" in room.grade()
    kept = (room.out / "changes.csv").read_text("utf-8").splitlines()[1:]
    assert [line.split(",")[:2] for line in kept] == [["2", "bo"], ["3", "ada"], ["3", "bo"]]
    assert room.checked == []


def test_names_that_are_long_or_alike_get_pages_of_their_own(room):
    names = ["𝒜" * 60, "𝒜" * 59 + "b", "CON", "a b", "a_b"]
    room.write({f"in/{name}/agent.py": ONE_STEP for name in names})
    room.grade()
    assert [room.scores()[name] for name in names] == ["10"] * 5
    assert len(list(room.out.glob("feedback/*.html"))) == 7


def test_one_student_s_file_is_graded_beside_the_class(room):
    before = room.snapshot()
    room.write({"late.py": ONE_STEP})
    assert "late: 10 of 20" in room.grade(path="late.py")
    assert room.scores("one-student") == {"late": "10"}
    assert before.items() <= room.snapshot().items()


def test_the_note_names_a_missing_file_once(classroom):
    course_file = "[steps]\n1 = 10\n8 = 10\n"
    classroom.write({"course.toml": course_file, "in/ada/agent.py": ONE_STEP})
    classroom.grade()
    assert classroom.column("note") == {"ada": "There is no physics.py."}


def test_a_comparison_that_fails_costs_no_grade(room, monkeypatch):
    monkeypatch.setattr(similarity, "compare", lambda *_: [0] * 10**20)
    room.write({"in/bo.py": BOTH_STEPS})
    assert "submissions were not compared: OverflowError" in room.grade()
    assert room.scores() == {"ada": "20", "bo": "20"}
    assert results_in(room.out)["similarity"]["measured"] is False


def test_a_student_is_not_told_of_an_earlier_grading(room):
    for override in ("0", "19"):
        room.review({"ada": {"override": override}})
        room.grade()
    assert (
        "0 → 19" in room.page("index") and "earlier" not in room.page("feedback/ada").partition('id="lab/')[0]
    )


LATE = TWO_STEPS + "[deadline]\ndue = 2026-03-01T12:00:00Z\npercent_per_day = 10\n"


def test_a_time_holds_until_it_is_replaced_or_withdrawn(room):
    def scores_with(times, *arguments):
        room.write({"times.csv": f"student,time\n{times}"})
        room.grade(*("--times", "times.csv") * bool(times), *arguments)
        return list(room.scores().values())

    room.write({"course.toml": LATE})
    assert scores_with("ada,2026-03-02 11:00") == scores_with("") == ["18", "10"]
    assert scores_with("bo,2026-03-03 11:00") == ["18", "8"]
    assert scores_with("ada,2026-03-04 11:00\nbo,") == ["14", "10"]
    room.write({"in/ada.py": BOTH_STEPS + b"# later\n"})
    assert scores_with("") == ["14", "10"] and "decided: hand-in time" in room.column("note")["ada"]
    assert scores_with("", "--forget", "times") == scores_with("") == ["20", "10"]


def test_each_option_that_changes_a_grade_holds_until_it_is_withdrawn(room):
    room.write({"old/cy.py": BOTH_STEPS})
    room.grade(*BOOK, "--out-of", "40", "--seed", "secret", "--earlier", "old")
    before = room.snapshot()
    for name in ("course.toml", "book.csv"):
        (room.folder / name).unlink()
    assert (
        "Kept from an earlier run: --course, --seed, --gradebook, --column, --out-of, --earlier"
        in room.grade()
    )
    assert room.snapshot() == before and room.imported() == {"11": "40", "12": "20"}

    room.grade("--forget", "seed", "--forget", "gradebook", "--forget", "earlier")
    assert "earlier run: --course." in room.grade()
    assert results_in(room.out)["seed"] == "public" and not (room.out / "gradebook.csv").exists()


def test_another_class_takes_none_of_the_last_one_s_options(room):
    room.grade("--seed", "secret")
    room.write({"next/cy.py": ONE_STEP, "next/di.py": ONE_STEP})
    assert "its options are not used" in room.grade(path="next")
    assert results_in(room.out)["seed"] == "public"


def test_work_that_is_marked_late_goes_to_the_lms_only_once_it_has_a_time(classroom):
    files = {"in/exampleada_LATE_11_501_agent.py": BOTH_STEPS, "in/samplebo_12_502_agent.py": BOTH_STEPS}
    classroom.write({**files, "course.toml": LATE, "book.csv": GRADEBOOK})
    assert "until you give the time of handing in" in classroom.grade(*BOOK)
    assert (classroom.imported(), len(classroom.returned())) == ({"12": "20"}, 1)
    classroom.write({"times.csv": "student,time\n11,2026-03-02 11:00"})
    classroom.grade("--times", "times.csv")
    assert classroom.imported() == {"11": "18", "12": "20"}


def test_an_extension_for_nobody_in_the_gradebook_is_refused(room):
    room.write({"course.toml": LATE + '[[extensions]]\nstudent = "adda"\ndue = 2026-03-09T12:00:00Z'})
    assert "name adda, who is not a student in this download" in room.grade()
    with pytest.raises(InputError, match="extensions name adda, which fits no one student"):
        room.grade(*BOOK)
