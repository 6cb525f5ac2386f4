"""A sheet's rows by the headings of their columns, after a person has used a spreadsheet on it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.formats.sheets import FORMULA, Sheet, read_sheets
from grader.errors import InputError

ROWS_ABOVE_HEADER = 10  # such as a title


class Table:
    """A sheet, with one of its rows taken as the header."""

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        self.sheet = sheet
        self.header = [cell.strip() for cell in sheet.rows[header_row]]
        self.rows = range(header_row + 1, len(sheet.rows))
        self._columns = {_letters(name): index for index, name in reversed(list(enumerate(self.header)))}

    def column(self, name: str) -> int | None:
        return self._columns.get(_letters(name))

    def columns(self, *names: str) -> list[int]:
        return [column for column in map(self.column, names) if column is not None]

    def has(self, *names: str) -> bool:
        return len(self.columns(*names)) == len(names)

    def cell(self, row: int, column: int | None) -> str:
        cells = self.sheet.rows[row]
        return cells[column].strip() if column is not None and column < len(cells) else ""

    def cells(self, row: int, *names: str) -> list[str]:
        return [self.cell(row, self.column(name)) for name in names]

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        matches = {column: re.search(pattern, name, re.IGNORECASE) for column, name in enumerate(self.header)}
        return {column: match for column, match in matches.items() if match}

    def require_whole(self) -> None:
        if self.sheet.fault:
            raise InputError(self.sheet.fault)


@dataclass(frozen=True)
class TableRow:
    place: str  # such as "ta1.csv, line 7"
    cells: dict[str, str]  # by heading, in the form that `heading` gives


def tables_in(sheet: Sheet) -> list[Table]:
    """One for each row that could be the header."""
    return [Table(sheet, row) for row in range(min(len(sheet.rows), ROWS_ABOVE_HEADER))]


def heading(text: str) -> str:
    return " ".join(_typed(text).replace("_", " ").casefold().split())


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> list[TableRow]:
    """The rows under the header, in each sheet that has one. `wanted` describes the header."""
    tables = []
    for sheet in read_sheets(path):
        tables += [table for table in tables_in(sheet) if is_header(list(map(heading, table.header)))][:1]
    if not tables:
        raise InputError(f"{path} has no header row with {wanted}.")
    return [row for table in tables for row in _named_rows(table)]


def _named_rows(table: Table) -> Iterator[TableRow]:
    table.require_whole()
    sheet = table.sheet
    header = [heading(name) or f"column {place}" for place, name in enumerate(table.header, 1)]
    if twice := [name for name in header if header.count(name) > 1]:
        raise InputError(f"{sheet.name} has two columns named {twice[0]!r}.")
    for row in table.rows:
        place, cells = f"{sheet.name}, line {sheet.lines[row]}", list(map(_typed, sheet.rows[row]))
        if any(cells[len(header) :]):
            raise InputError(f"{place} has more cells than the header. Is a comma or a heading out of place?")
        if cells != table.header:  # it comes again where sheets were pasted together
            yield TableRow(place, dict(zip(header, cells + [""] * len(header), strict=False)))


def _typed(cell: str) -> str:
    """What was typed, without what `csv_text` or the spreadsheet added."""
    cell = "\n".join(cell.strip().splitlines())
    return cell[1:].strip() if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def _letters(name: str) -> str:
    return heading(unicodedata.normalize("NFKC", name)).replace(" ", "")
