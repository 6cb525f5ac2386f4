"""The review sheet, which TAs fill in and give back. `reading.review_sheet` reads it."""

from collections import defaultdict

from grader.classroom.export.attention import Attention
from grader.classroom.formats.sheets import Cell
from grader.classroom.formats.tables import heading
from grader.classroom.formats.text import number
from grader.classroom.reading.decisions import CONFIRM, FIXED_COLUMNS, OVERRIDE, DecisionLog
from grader.classroom.reading.review_sheet import ABOUT_THE_FILES, ABOUT_THE_STUDENT, MILESTONE, STAMP
from grader.classroom.record import Record


def review_rows(record: Record, manual: dict[str, float], attention: list[Attention]) -> list[list[Cell]]:
    needs: dict[str, list[str]] = defaultdict(list)
    for entry in attention:
        for row in entry.rows:
            needs[row.submission.student] += [entry.problem, entry.action]
    log, titles = DecisionLog(record.decisions), list(map(heading, manual))
    milestone = {MILESTONE: record.milestone} if record.milestone else {}
    headings = [f"{title} (max {number(most)})" for title, most in manual.items()]
    table: list[list[Cell]] = [
        [*ABOUT_THE_STUDENT, *headings, *FIXED_COLUMNS, CONFIRM, *ABOUT_THE_FILES, *milestone, STAMP]
    ]
    for row in record.rows:
        who = row.submission
        decided = {
            column: float(value) if column in (*titles, OVERRIDE) else value
            for column, value in log.values(who.student).items()
        }
        table.append(
            [
                *(who.student, who.name, who.section, who.status, row.score, " ".join(needs[who.student])),
                *(decided.get(column) for column in (*titles, *FIXED_COLUMNS, CONFIRM)),
                *("; ".join(who.candidates), row.page, *milestone.values()),
                log.stamp(who.student, who.version, row.score),
            ]
        )
    return table
