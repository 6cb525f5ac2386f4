"""A CSV file that is written back as it came, apart from the cells that are set."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from grader.errors import InputError
from grader.files import read_text

SEPARATORS = ",;\t"
MAX_ROWS, MAX_CELLS, MAX_LINE_CHARS = 100_000, 3_000_000, 1_000_000
DECIMAL = re.compile(r"-?\d+([.,])\d\d?")
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
NO_CONTENT = re.compile(rf"[\s{SEPARATORS}]*")


class Spreadsheet:
    """Blank rows stay in the file, and are left out of `rows`."""

    def __init__(self, path: Path, separator: str) -> None:
        self.separator = separator
        self.rows: list[list[str]] = []
        self.lines: list[int] = []  # where each row begins, from 1
        self._spans: list[tuple[int, int]] = []  # of each row in the text
        self._changed: dict[int, str] = {}
        self._text = read_text(path)
        with path.open("rb") as file:
            self._bom = "\ufeff" if file.read(3) == codecs.BOM_UTF8 else ""
        self._place, self._line = 0, 1
        try:
            self._read_rows()
        except csv.Error as error:
            raise InputError(f"{path}, line {self._line}: {error}.") from None

    def _read_rows(self) -> None:
        reader, cells = csv.reader(self._read_lines(), delimiter=self.separator), 0
        while self._skip_blank_lines():
            start, row = self._place, next(reader)
            cells += len(row)
            if "".join(row).strip():
                self.rows.append(row)
                self.lines.append(self._line)
                self._spans.append((start, self._place))
            if cells > MAX_CELLS or len(self.rows) > MAX_ROWS:
                raise csv.Error(f"past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
            self._line += self._text.count("\n", start, self._place)

    def _read_lines(self) -> Iterator[str]:
        while (line := LINE.match(self._text, self._place)) and line[0]:
            if len(line[0]) > MAX_LINE_CHARS:
                raise csv.Error(f"past the limit of {MAX_LINE_CHARS:,} characters in a line")
            self._place = line.end()
            yield line[0]

    def _skip_blank_lines(self) -> bool:
        """Whether any row is left. A spreadsheet can save millions of blank ones, so skip them at once."""
        start, blank = self._place, NO_CONTENT.match(self._text, self._place)
        end = blank.end() if blank else start
        self._place = max(start, *(self._text.rfind(ending, start, end) + 1 for ending in "\r\n"))
        self._line += self._text.count("\n", start, self._place)
        return end < len(self._text)

    def cell(self, row: int, column: int) -> str:
        return self.rows[row][column].strip() if column < len(self.rows[row]) else ""

    def decimal_mark(self) -> str:
        """What the file's own numbers use. With none to go by, semicolons go with decimal commas."""
        marks = [match[1] for row in self.rows for cell in row if (match := DECIMAL.fullmatch(cell.strip()))]
        return max(".,", key=marks.count) if marks else "," if self.separator == ";" else "."

    def set(self, row: int, column: int, value: str) -> None:
        cells, text = self.rows[row], self._changed.get(row) or self._text[slice(*self._spans[row])]
        ending = text[len(text.rstrip("\r\n")) :]
        all_quoted = self._render(cells, True) + ending == text
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = value
        self._changed[row] = self._render(cells, all_quoted) + ending

    def text(self) -> str:
        pieces, place = [self._bom], 0
        for row, changed in sorted(self._changed.items()):
            start, end = self._spans[row]
            pieces += [self._text[place:start], changed]
            place = end
        return "".join([*pieces, self._text[place:]])

    def _render(self, cells: list[str], all_quoted: bool) -> str:
        buffer = io.StringIO()
        csv.writer(
            buffer, delimiter=self.separator, quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL
        ).writerow(cells)
        return buffer.getvalue().removesuffix("\r\n")


def read_number(text: str) -> float | None:
    """None for what is no number, and for 1,000 or 1.000, which can be read in two ways."""
    text = re.sub(r"[\s']", "", text)
    if match := re.fullmatch(r"(\d{1,3}(?:[.,]\d{3})+|\d+)[.,](\d\d?|\d{4,})|(\d+)", text):
        return float(match[3] or f"{re.sub('[.,]', '', match[1])}.{match[2]}")
    return None
