"""CSV files and Excel workbooks, as rows of text. `tables` finds the header in them."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.classroom.formats.text import MEGABYTE, decode, number, read_bytes
from grader.errors import InputError
from grader.files import zip_bytes
from grader.terminal import inert

SEPARATORS = ",;\t"
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
NOT_READ = (".xls", ".ods", ".numbers")
MAX_BYTES, MAX_UNPACKED_BYTES = 20 * MEGABYTE, 100 * MEGABYTE
MAX_ROWS, MAX_CELLS = 100_000, 3_000_000
FORMULA = re.compile(r"\s*[=+@-]")
DECIMAL = re.compile(r"-?\d+([.,])\d\d?")

Cell = str | float | None


@dataclass
class Sheet:
    """The rows that are not blank."""

    name: str
    separator: str = ","
    line_ending: str = "\r\n"
    has_bom: bool = False
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each row begins, from 1
    fault: str = ""  # why the rest could not be read. With the wrong separator, that is no error

    def add(self, line: int, row: list[str]) -> None:
        if "".join(row).strip():
            self.rows.append(row)
            self.lines.append(line)
            if len(self.rows) > MAX_ROWS or len(self.rows) * len(row) > MAX_CELLS:
                raise InputError(
                    f"{self.name} is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells."
                )

    def decimal_mark(self) -> str:
        """What the file's own numbers use. With none to go by, semicolons go with decimal commas."""
        marks = [match[1] for row in self.rows for cell in row if (match := DECIMAL.fullmatch(cell.strip()))]
        return max(".,", key=marks.count) if marks else "," if self.separator == ";" else "."

    def in_this_style(self, rows: Iterable[Iterable[str]]) -> str:
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=self.separator, lineterminator=self.line_ending).writerows(rows)
        return "\ufeff" * self.has_bom + buffer.getvalue()


def read_sheets(path: Path) -> Iterator[Sheet]:
    """Each sheet of a workbook, or a CSV file once with each separator."""
    if path.suffix.lower() in NOT_READ:
        raise InputError(f"{path} is in a format that is not read. Save it as .xlsx or as CSV.")
    content = read_bytes(path, MAX_BYTES)
    if content.startswith(b"PK\x03\x04") or path.suffix.lower() == ".xlsx":
        yield from _workbook_sheets(content, path)
        return
    text = decode(content, path)
    ending, has_bom = "\r\n" if "\r\n" in text else "\n", content.startswith(codecs.BOM_UTF8)
    last_line_end = text.find("\n", len(text.rstrip(f" \r\n{SEPARATORS}")))
    text = text[: last_line_end + 1] or text  # a spreadsheet can save a million blank rows at the end
    for separator in SEPARATORS:
        sheet, line = Sheet(str(path), separator, ending, has_bom), 1
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        try:
            for row in reader:
                sheet.add(line, row)
                line = reader.line_num + 1
        except csv.Error as error:
            sheet.fault = f"{path}, line {line}: {error}. Is a quotation mark out of place?"
        yield sheet


def _workbook_sheets(content: bytes, path: Path) -> list[Sheet]:
    import openpyxl

    sheets = []
    try:
        if (
            sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > MAX_UNPACKED_BYTES
        ):
            raise InputError(f"{path} is over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB unpacked.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about styles and extensions, and not about values
            tabs: list[Any] = openpyxl.load_workbook(io.BytesIO(content), True, data_only=True).worksheets
            for tab in tabs:
                sheets.append(Sheet(f"{path}, sheet {tab.title}" if tabs[1:] else str(path)))
                tab.reset_dimensions()  # some programs state a wrong size
                for line, cells in enumerate(tab.iter_rows(), 1):
                    sheets[-1].add(line, list(map(_shown, cells)))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets each parser's own errors through
        raise InputError(
            f"{path} is damaged, has a password, or is not an Excel workbook ({error})."
        ) from None
    return sheets


def _shown(cell: Any) -> str:
    """What a person sees in the cell: 80% is not 0.8 points, and a date is not its midnight."""
    value = cell.value
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}" if "h" in cell.number_format.lower() else f"{value:%Y-%m-%d}"
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    if "%" in cell.number_format:
        return f"{value:.0%}"
    return str(value) if type(value) is int else number(value)


def csv_text(rows: Iterable[Iterable[Cell]]) -> str:
    """Text stays text: a spreadsheet would run a cell that begins like a formula."""

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return "'" * bool(FORMULA.match(cell)) + inert(cell)
        return number(cell)

    return Sheet("").in_this_style(map(written, row) for row in rows)


def workbook_bytes(rows: Sequence[Sequence[Cell]]) -> bytes:
    """With a header that stays in view. The same rows give the same bytes."""
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook()
    book.properties.created = book.properties.modified = datetime(1980, 1, 1)
    tab = book.worksheets[0]
    for row in rows:
        tab.append([re.sub("[\ufffe\uffff]", "", inert(c)) or None if isinstance(c, str) else c for c in row])
    for place, column in enumerate(tab.iter_cols(), 1):
        widest = max(len(str(cell.value or "")) for cell in column)
        tab.column_dimensions[get_column_letter(place)].width = min(widest + 3, 40)
        column[0].font = Font(bold=True)
        for cell in column:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # and never a formula
    tab.freeze_panes = "C2"
    ExcelWriter(book, zipfile.ZipFile(buffer := io.BytesIO(), "w")).save()
    with zipfile.ZipFile(buffer) as archive:
        return zip_bytes({name: archive.read(name) for name in archive.namelist()})
