"""CSV files with named columns: writing ours, and reading them after a person has used a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.formats.spreadsheet import SEPARATORS, Spreadsheet
from grader.errors import InputError
from grader.terminal import inert

FORMULA = re.compile(r"\s*[=+@-]")
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
ROWS_ABOVE_HEADER = 10


@dataclass(frozen=True)
class TableRow:
    place: str  # such as "ta1.csv, line 7"
    cells: dict[str, str]  # by heading, in the form that `heading` gives


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def as_text(cell: str, one_line: bool = True) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    cell = re.sub("[\n\t]", " ", inert(cell)) if one_line else inert(cell)
    return f"'{cell}" if FORMULA.match(cell) else cell


def heading(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[TableRow]:
    """The rows that are not blank. A title may stand above the header. `wanted` describes the header."""
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path} is a workbook. Save it as CSV UTF-8.")
    for separator in SEPARATORS:
        sheet = Spreadsheet(path, separator)
        for index, row in enumerate(sheet.rows[:ROWS_ABOVE_HEADER]):
            if is_header(header := list(map(heading, row))):
                return _named_rows(path, header, list(zip(sheet.lines, sheet.rows, strict=True))[index + 1 :])
    raise InputError(f"{path} has no header row with {wanted}.")


def _named_rows(path: Path, header: list[str], rows: Iterable[tuple[int, list[str]]]) -> list[TableRow]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}.")
    named = []
    for number, row in rows:
        cells = list(map(_typed, row))
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {number} has more cells than the header. Is a comma out of place?"
            )
        if any(cells) and list(map(heading, row)) != header:
            cells += [""] * len(header)
            named.append(TableRow(f"{path}, line {number}", dict(zip(header, cells, strict=False))))
    return named


def _typed(cell: str) -> str:
    """What was typed, without what `as_text` or the spreadsheet added."""
    cell = "\n".join(cell.strip().splitlines())
    return cell[1:].strip() if cell.startswith("'") and FORMULA.match(cell[1:]) else cell
