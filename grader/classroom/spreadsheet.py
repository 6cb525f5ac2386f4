"""A CSV file that is written back as it came, apart from the cells that are set."""

import codecs
import csv
import io
import re
from pathlib import Path

from grader.errors import InputError
from grader.files import read_text

SEPARATORS = ",;\t"
DECIMAL = re.compile(r"-?\d+([.,])\d\d?")


class Spreadsheet:
    def __init__(self, path: Path, separator: str) -> None:
        self.separator = separator
        self.rows: list[list[str]] = []
        self._texts: list[str] = []  # each row as it stands in the file
        lines = io.StringIO(read_text(path), newline="").readlines()
        self._bom = "\ufeff" if path.read_bytes().startswith(codecs.BOM_UTF8) else ""
        reader, start = csv.reader(lines, delimiter=separator), 0
        try:
            for row in reader:
                self.rows.append(row)
                self._texts.append("".join(lines[start : reader.line_num]))
                start = reader.line_num
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from None

    def cell(self, row: int, column: int) -> str:
        return self.rows[row][column].strip() if column < len(self.rows[row]) else ""

    def decimal_mark(self) -> str:
        """What the file's own numbers use. With none to go by, semicolons go with decimal commas."""
        marks = [match[1] for row in self.rows for cell in row if (match := DECIMAL.fullmatch(cell.strip()))]
        return max(".,", key=marks.count) if marks else "," if self.separator == ";" else "."

    def set(self, row: int, column: int, value: str) -> None:
        cells, text = self.rows[row], self._texts[row]
        ending = text[len(text.rstrip("\r\n")) :]
        all_quoted = self._render(cells, True) + ending == text
        cells.extend([""] * (column + 1 - len(cells)))
        cells[column] = value
        self._texts[row] = self._render(cells, all_quoted) + ending

    def text(self) -> str:
        return self._bom + "".join(self._texts)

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
