"""Lays out feedback.zip, which an LMS takes back in one upload. Each LMS module chooses the names."""

from collections import defaultdict

from grader.classroom.export.pages import Pages
from grader.classroom.record import Row, Submission
from grader.classroom.scoring.totals import add_checks
from grader.files import to_bytes, zip_bytes

NO_PLACE = "The LMS has no upload to attach their feedback to"
PERSONAL = (
    "A whole group may see their file in feedback.zip, so it has the checks alone (without --gradebook, "
    "any Canvas upload could be a group's). Their own page says more"
)
SHARED = (
    "A whole group may see this file, so it has the checks alone. Your own score is in the gradebook: "
    "it also counts any lateness, and any points from the course staff."
)


def feedback_members(rows: list[Row], pages: Pages) -> tuple[dict[str, bytes], list[str]]:
    """The zip's files, of which there are none if the LMS takes none, and notices."""
    members, by_hand = {}, defaultdict(list)
    for row in filter(_is_ready, rows):
        who, name = row.submission, row.submission.feedback_name
        if not name:
            by_hand[NO_PLACE].append(who.label)
            continue
        if who.feedback_is_shared:
            if row.comment or row.score != (row.checks and row.checks.total):
                by_hand[PERSONAL].append(who.label)
            row = _without_the_personal(row)
        content = to_bytes(pages.feedback_html(row) if name.endswith(".html") else pages.feedback_text(row))
        members[name] = zip_bytes({"feedback.txt": content}) if name.endswith(".zip") else content
    notices = [
        f"{why}, so send these their page from feedback/: {'; '.join(who)}." for why, who in by_hand.items()
    ]
    return members, notices if members else []


def _is_ready(row: Row) -> bool:
    """The page of a student whose file is missing says what to hand in."""
    return row.score is not None or (row.submission.status == "missing" and row.handed_in)


def _without_the_personal(row: Row) -> Row:
    """Built up from what the group has in common, so that a new field of a row cannot leak."""
    who = row.submission
    label = who.team or who.name or who.student
    group = Submission(label, label, who.source, who.files, "graded" if row.checks else "missing")
    group.notes = [*who.notes, SHARED]
    shared = Row(group, row.results, row.checks.maximum if row.checks else row.max_score)
    if row.checks:
        add_checks(shared, row.checks)
    return shared
