"""gradebook.csv, which holds the new grades and nothing else.

An LMS takes every cell of an import. An old value from the export would undo what was graded since.
"""

from collections import defaultdict
from collections.abc import Iterable

from grader.classroom.formats.text import number, read_number
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.record import Row

NOT_GRADED = {"ex", "excused", "exempt", "n/a"}  # N/A: Canvas has not assigned it to them


def gradebook_csv(book: Gradebook, rows: Iterable[Row]) -> tuple[str, list[str]]:
    """The file, and notices that name each grade that is left out, replaces another or is too high."""
    table, listed = book.table, defaultdict(list)
    grades: dict[int, str] = {}  # by the table's row
    for row in () if book.is_anonymous else rows:
        who = row.submission
        if reason := _reason_to_skip(book, row):
            listed[f"Not in gradebook.csv, {reason}"].append(who.label)
            continue
        maximum = book.maximum or row.max_score
        grade = round((row.final_score or 0) * maximum / row.max_score, 2)
        if grade > maximum and not book.lms.takes_extra_credit:
            reason = f"Lowered to the maximum, since {book.lms.name.title()} skips a higher grade"
            listed[reason].append(f"{who.label}: {number(grade)} → {number(maximum)}")
            grade = maximum
        place = book.roster.with_id(who.gradebook_id)[0].row
        old, grades[place] = table.cell(place, book.column), number(grade)
        change = f"{who.label}: {old or 'blank'} → {number(grade)}"
        if grade > maximum:
            listed[f"Over the column's maximum of {number(maximum)}"].append(change)
        if old and read_number(old) != grade:
            listed["The gradebook has another grade, which the import will replace"].append(change)

    notices = [f"{reason}: {'; '.join(labels)}." for reason, labels in listed.items()]
    if not book.maximum:
        notices.append(f"{book.title!r} states no maximum, so scores are not scaled. See --out-of.")
    return _text(book, grades), notices


def _text(book: Gradebook, grades: dict[int, str]) -> str:
    table, decimal_mark = book.table, book.table.sheet.decimal_mark()
    columns = sorted({*book.layout.imported, book.column})
    lines = [[table.header[column] for column in columns]]
    for row in [*book.layout.preamble, *sorted(grades)]:
        lines.append([table.cell(row, column) for column in columns])
        if row in grades:
            lines[-1][columns.index(book.column)] = grades[row].replace(".", decimal_mark)
    return table.sheet.in_this_style(filter(any, lines))


def _reason_to_skip(book: Gradebook, row: Row) -> str | None:
    people = book.roster.with_id(row.submission.gradebook_id)
    if len(people) != 1:
        return "since they match no row of the gradebook, so enter these yourself"
    if book.table.cell(people[0].row, book.column).casefold() in NOT_GRADED or people[0].locked:
        return "since they are excused, not assigned or locked"
    if row.final_score is not None:
        return None
    return "since they have no score yet" if row.submission.uploads else "since they handed in nothing"
