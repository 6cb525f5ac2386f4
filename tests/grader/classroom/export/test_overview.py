"""The figures of the class page, and the list of who needs a person."""

import pytest

from grader.checking.outcomes import Breach, Failure, Outcome, StepResult
from grader.checking.scoring import Scoring, score
from grader.classroom.copies.similarity import Similarity
from grader.classroom.export.feedback import step_feedback
from grader.classroom.export.overview import histogram, steps_in_words
from grader.classroom.export.pages import Pages
from grader.classroom.record import Flag, GradedStep, Record, Row, Submission
from tests.helpers import AGENT, COURSE, KEY

PROMISES = ["money", "privacy", "cost", "service"]


def student(name, *checks, breaches=(), **fields):
    """A made-up student whose step 3 has these failed checks, and one that passes."""
    results = [StepResult(3, [*checks, Outcome("fine", "3.1", "It passes")], PROMISES, list(breaches))]
    points = score(results, {3: 10}, Scoring())
    who = Submission(name, "", "plain", {AGENT: KEY})
    return Row(who, results, 10, score=points.total, checks=points, page=f"feedback/{name}.html", **fields)


def failed(rule, message="It is wrong.", kind="wrong", hidden=False, **fields):
    failure = Failure(message, where=f"{AGENT}:7 in run", kind=kind, **fields)
    return Outcome(f"check-{rule}", rule, f"Title of {rule}", failure=failure, hidden=hidden)


def reports_on(*rows):
    steps = [GradedStep(3, "The loop", 10)]
    return Pages(
        COURSE, Record("", "", {}, "public", steps, scoring=Scoring(), rows=list(rows)), Similarity(), ""
    )


def class_page(*rows):
    return dict(reports_on(*rows).class_pages())["index.html"]


def test_full_points_have_a_bar_of_their_own():
    who = Submission("a", "", "plain")
    rows = [Row(who, [], 30, score=points) for points in (None, 0, 2.99, 3, 21, 29.99, 30, 33)]
    assert histogram(rows) == [2, 1, 0, 0, 0, 0, 0, 1, 0, 1, 2]


@pytest.mark.parametrize(
    ("steps", "words"), [([3], "Step 3"), ([1, 2], "Steps 1, 2"), ([1, 2, 3, 5, 21], "Steps 1 to 3, 5, 21")]
)
def test_steps_in_words(steps, words):
    assert steps_in_words(steps) == words


def test_every_broken_rule_is_listed():
    page = class_page(*(student(f"s{n}", failed(f"3.{n}")) for n in range(1, 11)))
    assert page.count('<details class="rule">') == 10 and "2 more rules" in page


def test_one_crash_counts_for_one_rule_at_most_and_an_earlier_steps_mistake_for_none():
    crash = student("a", *(failed(f"3.{n}", "KeyError: 'id'", "raised") for n in (7, 8, 9)))
    assert class_page(crash).count('<details class="rule">') <= 1
    assert "No rule was broken" in class_page(student("b", failed("3.7", earlier_step=1)))


def test_an_endless_loop_needs_a_person_and_breaks_no_rule():
    checks = [failed("3.1", "It never ended.", "stopped"), failed("3.2", "It never ended.", "stopped")]
    rows = [student("a", *checks), student("b", *checks, override=5), student("c", failed("3.4"))]
    [entry] = reports_on(*rows).attention
    assert entry.rows == rows[:1] and "endless loop" in entry.problem and "step 3" in entry.problem
    assert "No rule was broken" in class_page(rows[0])


def test_a_student_with_two_problems_is_one_person():
    first, second = Flag("One thing.", "Do this."), Flag("Another.", "Do that.")
    reports = reports_on(student("a", flags=[first, second]), student("b", flags=[first]), student("c"))
    assert len(reports.attention) == 2 and reports.people_to_see == {"a", "b"}


def test_a_hidden_check_shows_only_its_rule():
    row = student("a", failed("3.4", "Secret message.", hidden=True, expected="secret", actual="secret"))
    reports = reports_on(row)
    for feedback in (reports.feedback_html(row), reports.feedback_text(row)):
        assert "usage.total_tokens" in feedback
        assert not any(part in feedback for part in ("ecret", "Title of", "check-3.4", "See it"))


def test_no_line_break_takes_text_out_of_a_comment():
    row = student("a", comment="one\rtwo\x0cthree\u2028four\nimport os")
    lines = reports_on(row).feedback_text(row).splitlines()
    assert "# import os" in lines and all(line.startswith("#") for line in lines)


def test_a_failure_that_an_earlier_step_alone_causes_is_shown_only_there():
    passing = Outcome("fine", "4.1", "It passes")
    results = [
        StepResult(3, [failed("3.7")]),
        StepResult(4, [passing, failed("4.3", earlier_step=3, excused=True)]),
    ]
    points = score(results, {3: 10, 4: 10}, Scoring())
    _, later = step_feedback(COURSE, {AGENT: KEY}, results, points, Scoring())
    assert (later.verdict.causes, later.summary) == ([], "No mistake of its own: see step 3")
    [alone] = step_feedback(COURSE, {AGENT: KEY}, results[1:], points, Scoring())
    assert len(alone.verdict.causes) == 1  # as in a later milestone, where step 3 is not on the page


def test_a_file_of_endless_blank_lines_makes_a_small_page():
    row = student("a")
    row.submission.files[AGENT] = b"\n" * 50_000
    page = reports_on(row).feedback_html(row)
    assert len(page) < 300_000 and "The last 48000 lines are not shown" in page


def test_each_promise_is_shown_and_a_broken_one_tells_its_story():
    paid = Breach("money", "It paid <twice>.", 3, 3, "3.4", f"{AGENT}:7 in run", "pay()", "trial money")
    rows = [student("a", breaches=[paid]), student("b", breaches=[paid]), student("c")]
    pages = reports_on(*rows)
    html, text = pages.feedback_html(rows[0]), pages.feedback_text(rows[0])
    assert (
        "✗ money: broken" in html and "✓ privacy: kept" in html and f'class="marked" id="{AGENT}:7"' in html
    )
    assert "money BROKEN, privacy kept, cost kept, service kept" in text and "It paid <twice>." in text
    assert all(
        part in each for part in ("Step 3, rule 3.4", "make trial money", "pay()") for each in (html, text)
    )
    page = class_page(*rows)
    assert page.count("It paid &lt;twice&gt;.") == 1 and "Step 3, rule 3.4</b>, 2 students" in page
    assert page.count("Kept by every step") == 3
