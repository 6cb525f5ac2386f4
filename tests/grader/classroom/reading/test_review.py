"""Review sheets: what TAs decide, and that it lasts."""

from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.formats.sheets import csv_text
from grader.classroom.reading.class_list import ClassList
from grader.classroom.reading.decisions import DecisionLog, SheetRow
from grader.classroom.reading.review_sheet import read_review_sheet
from grader.classroom.record import Submission
from grader.errors import InputError
from tests.grader.classroom.room import BOOK, BOTH_STEPS, GRADEBOOK, ONE_STEP, TWO_STEPS
from tests.helpers import AGENT, STARTER, results_in, solution

ADA, BO = "in/exampleada_11_501_agent.py", "in/samplebo_12_502_agent.py"


@pytest.fixture
def room(classroom):
    course_file = f"{TWO_STEPS}[manual]\nStyle = 5\n"
    classroom.write({ADA: BOTH_STEPS, BO: ONE_STEP, "book.csv": GRADEBOOK, "course.toml": course_file})
    classroom.grade(*BOOK)
    return classroom


def cells(room):
    return [room.imported().get(student, "") for student in ("11", "12", "13")]


def test_manual_points_count_in_the_maximum_and_a_grade_waits_for_them(room):
    assert (room.scores(), cells(room)) == ({"11": "20", "12": "10", "13": ""}, ["", "", ""])
    assert "2 students until you give the points for Style" in results_in(room.out)["notices"][0]
    room.review({"11": {"Style": "2,5", "comment": "=Clear <names>.\nWell done"}})
    assert "11: 20 → 22.5 (Style none → 2.5)" in room.grade(*BOOK)
    assert (room.column("max_score")["11"], cells(room)) == ("25", ["18", "", ""])
    assert "=Clear &lt;names&gt;." in (room.out / "feedback/11.html").read_text("utf-8")
    assert "'=Clear" in (room.out / "review.csv").read_text("utf-8")
    [returned] = room.returned()
    assert returned.startswith("exampleada_11_501_")


def test_an_override_is_final_needs_no_file_and_can_be_removed(room):
    room.review({"12": {"override": "25"}, "13": {"override": "0"}})
    room.grade(*BOOK)
    assert (cells(room), room.column("status")["13"]) == (["", "20", "0"], "graded")
    room.review({"12": {"override": ""}})
    assert "12: 25 → 10 (override 25 → none)" in room.grade(*BOOK)


def test_several_sheets_merge_and_an_old_one_undoes_nothing(room):
    room.review({"11": {"Style": "4"}}, "back/first/ta2.csv")  # of the same name as the next
    room.review({"12": {"Style": "3"}}, "back/ta2.csv")
    room.review({"11": {"comment": "Late sheet."}}, "ta3.csv")
    room.grade("--review", "back")
    assert room.scores() == {"11": "24", "12": "13", "13": ""}
    room.review({"11": {"Style": "5"}})
    room.grade("--review", "back", "--review", "ta3.csv")
    assert "blank" not in room.grade("--review", "back")
    assert room.scores() == {"11": "25", "12": "13", "13": ""}
    assert results_in(room.out)["students"][0]["comment"] == "Late sheet."

    room.review({"12": {"Style": "1"}}, "back/ta2.csv", source="back/ta2.csv")
    assert "Style 3 → 1" in room.grade("--review", "back")
    room.review({"12": {"Style": ""}}, "back/ta2.csv", source="back/ta2.csv")
    assert "style is now blank, but '1' still counts" in room.grade("--review", "back")


def test_sheets_that_disagree_are_refused_or_reported(room):
    room.review({"11": {"Style": "4"}}, "back/ta1.csv")
    room.review({"11": {"Style": "2"}}, "back/ta2.csv")
    before = room.snapshot()
    with pytest.raises(
        InputError, match="ta2.csv, line 2: style for 11 is '2', but .*ta1.csv, line 2 has '4'"
    ):
        room.grade("--review", "back")
    assert room.snapshot() == before
    room.grade("--review", "back/ta1.csv")
    assert "now '2' from back/ta2.csv, in place of '4' from back/ta1.csv" in room.grade(
        "--review", "back/ta2.csv"
    )


def test_decisions_survive_a_fresh_download_and_one_on_changed_work_is_flagged(room):
    room.review({"11": {"Style": "4"}, "12": {"Style": "3"}, "13": {"override": "0"}}, "ta.csv")
    room.write({"new/samplebo_12_503_agent-1.py": BOTH_STEPS, "new/placeholdercy_13_504_agent.py": ONE_STEP})
    said = room.grade("--review", "ta.csv", "--forget", "gradebook", path="new")
    assert "kept for students who are not in this download: 11" in said
    room.write({ADA.replace("in/", "new/"): BOTH_STEPS})
    room.grade(path="new")
    assert room.scores() == {"11": "24", "12": "23", "13": "0"}
    assert ["has changed" in note for note in room.column("note").values()] == [False, True, True]
    room.review({"12": {"confirm": "yes"}, "13": {"override": "12"}})
    room.grade(path="new")
    assert not any("has changed" in note for note in room.column("note").values())


def test_a_ta_chooses_the_file_to_grade(room):
    room.write({BO: STARTER, "in/samplebo_12_503_agent_final.py": BOTH_STEPS})
    room.grade()
    assert room.scores()["12"] == ""
    room.review({"12": {"file": "agent_final.py", "Style": "1"}})
    room.grade()
    room.grade()
    assert room.scores()["12"] == "21" and "has changed" not in room.column("note")["12"]


@pytest.mark.parametrize("typed", ["13", "CY", "Placeholder, Cy"])
def test_a_partner_who_handed_in_nothing_gets_the_team_s_score(room, typed):
    room.review({"11": {"partner": typed, "Style": "5"}, "12": {"partner": "nobody"}})
    room.grade(*BOOK)
    assert (room.scores()["13"], cells(room)) == ("25", ["20", "", "20"])
    assert "'nobody' fits no one student" in room.column("note")["12"]


def test_declared_partners_are_not_copies_and_last_term_s_files_are(classroom):
    own = solution("functional")[AGENT]
    classroom.write({"in/ada.py": own, "in/bo.py": own})

    def groups(*arguments):
        classroom.grade(*arguments)
        return [match["students"] for match in results_in(classroom.out)["similarity"]["pairs"]]

    assert groups() == [["ada", "bo"]]
    classroom.review({"ada": {"partner": "bo"}})
    assert groups() == []
    classroom.write({"old/cy.py": own})
    assert groups("--earlier", "old") == [["old: cy", "ada", "bo"]]
    classroom.grade("--out", "kept", path="old")
    assert groups("--earlier", "kept") == [["kept: cy", "ada", "bo"]]


BAD_SHEETS = [
    ("student,style\n11,6", "line 2: style is 6, over its maximum of 5"),
    ("student,style\n\n11,4/5", "line 3: style is '4/5'"),
    ("student,override\n11,-1", "override is '-1'"),
    ("student,style\n11,2,5", "more cells than the header"),
    ("student,style\n99,1", "'99' fits no one student"),
    ("student,style,style\n11,1,2", "two columns named 'style'"),
    ("student,style,milestone\n11,1,second", "is for milestone second"),
    ("pupil,style\n11,1", "no header row"),
    ("student,score\n11,1", "line 2: the score of 11 was changed to '1'.* under `override`"),
    (
        "student,style,comments,Overide\n11,1,Good,15",
        "for 'comments', write 'comment'; for 'overide', write 'override'",
    ),
    ("student,Stlye (max 5)\n11,1", "write 'style'"),
    ("student,style points,TA's comment\n11,1,Good", "write 'style'.*write 'comment'"),
    ("student,style,Style (max 5)\n11,1,2", "two columns for 'style'"),
    ('student,comment\n11,"Good\n12,Bad', "line 2: .* quotation mark"),
]


def test_a_bad_sheet_is_refused_with_its_row(room):
    for sheet, cause in BAD_SHEETS:
        room.write({"ta.csv": sheet})
        with pytest.raises(InputError, match=cause):
            room.grade("--review", "ta.csv")


def test_a_sheet_as_a_spreadsheet_saves_it(room):
    room.write(
        {"ta.csv": "\ufeffMine;;\r\n;;\r\nmine; STYLE (max 5) ;Student\r\nx;4,50;11.0\r\n;1E+00;012\r\n"}
    )
    assert "were ignored: 'mine'" in room.grade("--review", "ta.csv")
    assert room.scores() == {"11": "24.5", "12": "11", "13": ""}


@given(st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \n"), max_size=30))
def test_a_comment_that_goes_out_and_comes_back_is_no_new_decision(tmp_path_factory, typed):
    path = tmp_path_factory.getbasetemp() / "comment.csv"

    def through_a_sheet(cell):
        path.write_bytes(csv_text([["student", "comment"], ["a", cell]]).encode())
        return read_review_sheet(path, "", [])[0][0].values["comment"]

    stored = through_a_sheet(typed)
    assert through_a_sheet(stored) == stored


@given(st.lists(st.sampled_from(["", "1", "2", "3"]), max_size=6), st.randoms())
def test_giving_sheets_again_in_any_order_changes_nothing(values, random):
    log, class_list, sheets = DecisionLog([]), ClassList([Submission("a", "", "plain")]), []
    for run, value in enumerate(values):
        sheets.append(SheetRow(Path(f"{run}.csv"), "", "a", log.stamp("a", "", None), {"style": value}))
        log.take(sheets[-1:], class_list, {}, {}, run)
        assert log.values("a").get("style", "") == value
    before = log.values("a")
    log.take(random.sample(sheets, len(sheets)), class_list, {}, {}, 9)
    assert log.values("a") == before


def test_a_changed_score_is_refused_and_one_that_is_only_out_of_date_is_not(room):
    room.review({}, "old.csv")
    room.review({"11": {"Style": "4"}})
    room.grade()
    room.grade("--review", "old.csv")
    for typed in ("20", "", "excused"):
        room.review({"11": {"score": typed}}, "ta.csv")
        with pytest.raises(InputError, match="line 2: the score of 11 was changed.* Put back 24"):
            room.grade("--review", "ta.csv")
    room.review({"11": {"score": "21,0", "override": "21"}})
    room.grade()
    assert room.scores()["11"] == "21"


def test_the_workbook_and_the_csv_file_are_one_review_sheet(room):
    book = openpyxl.load_workbook(room.out / "review.xlsx")
    header = [cell.value for cell in book.active[1]]
    book.active.cell(2, header.index("Style (max 5)") + 1, 2.5)
    book.active.cell(2, header.index("comment") + 1, "-1 for Zoë's names")
    book.save(room.out / "review.xlsx")
    room.review({"12": {"Style": "1", "comment": "=1+1"}})
    room.grade()
    assert room.scores() == {"11": "22.5", "12": "11", "13": ""}
    comments = [
        row[header.index("comment")] for row in openpyxl.load_workbook(room.out / "review.xlsx").active
    ]
    assert [(c.value, c.data_type) for c in comments[1:3]] == [("-1 for Zoë's names", "s"), ("=1+1", "s")]
    before = room.snapshot()
    room.grade()
    assert room.snapshot() == before


def test_a_file_s_name_that_a_ta_mistyped_is_shown_to_the_instructor_alone(room):
    room.review({"12": {"file": "agnet.py", "partner": "Sampel"}})
    room.grade()
    assert all(
        typo in room.page("index") and typo not in room.page("feedback/12") for typo in ("agnet", "Sampel")
    )


@pytest.mark.parametrize("choice", ["lab1-ada-1", "lab1-ada-1/lab/agent.py"])
def test_a_student_with_two_clones_has_no_score_until_one_is_chosen(classroom, choice):
    clones = {"lab1-ada": STARTER, "lab1-ada-1": BOTH_STEPS, "lab1-bo": ONE_STEP}
    classroom.write(
        {f"in/{name}/{AGENT}": source for name, source in clones.items()} | {"book.csv": GRADEBOOK}
    )
    assert "more than one submission: lab1-ada, lab1-ada-1" in classroom.grade(*BOOK)
    assert classroom.imported() == {"12": "10"}
    classroom.review({"lab1-ada": {"file": choice}})
    classroom.grade()
    assert (
        classroom.imported() == {"11": "20", "12": "10"}
        and "changed" not in classroom.column("note")["lab1-ada"]
    )
