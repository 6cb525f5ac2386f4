"""Fills in one column of the instructor's own exported gradebook."""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from grader.classroom.gradebook_formats import Layout, Person, recognise
from grader.classroom.scores import Row, number
from grader.classroom.spreadsheet import SEPARATORS, Spreadsheet, read_number
from grader.errors import InputError

EXCUSED = {"ex", "excused", "exempt"}
OWN_IDS = ("plain", "gradescope")  # these downloads name students by whatever id the class uses


class Gradebook:
    """Whatever is wrong with the file is found when it is opened, before the class is graded."""

    def __init__(self, path: Path, column: str | None = None, out_of: float | None = None) -> None:
        self._path = path
        self._sheet, self._layout = _open(path)
        self._column = self._choose_column(column)
        self.title = self._layout.header[self._column]
        written = self._layout.maxima.get(self._column, "")
        self._maximum = out_of or read_number(written)
        if not self._maximum and (written or self._layout.lms != "brightspace"):
            problem = (
                f"is {written!r}, which is not plainly a number above 0" if written else "is not in the file"
            )
            raise InputError(f"{path}: the maximum of {self.title!r} {problem}. Give it with --out-of.")

    def require_match_with(self, sources: set[str]) -> None:
        lms = self._layout.lms
        if not sources & {lms, *OWN_IDS}:
            raise InputError(
                f"{self._path} is from {lms.title()}, and the download from {min(sources).title()}."
            )
        if (
            lms in sources
            and self._layout.people
            and not any(person.lms_id for person in self._layout.people)
        ):
            raise InputError(
                f"{self._path} has no names, and a Brightspace download has nothing else to match. "
                "Export it again with First Name and Last Name."
            )

    def fill(self, rows: list[Row]) -> tuple[str, list[str]]:
        """The filled-in file, and notices that name everyone whose cell was left as it was."""
        left: dict[str, list[str]] = defaultdict(list)
        matches = self._match(rows)
        claims = Counter(person.row for people in matches for person in people)
        mark = self._sheet.decimal_mark()
        for row, people in zip(rows, matches, strict=True):
            who = row.submission
            label = who.student if who.name in ("", who.student) else f"{who.name} ({who.student})"
            if reason := self._reason_to_skip(row, people, claims):
                left[reason].append(label)
                continue
            maximum = self._maximum or row.max_score
            scaled = (row.score or 0) * maximum / row.max_score if row.max_score else 0
            if scaled > maximum + 0.005 and self._layout.lms == "moodle":
                scaled = maximum
                left["Capped at the maximum, since Moodle skips a higher grade"].append(label)
            self._sheet.set(people[0].row, self._column, number(scaled).replace(".", mark))
        for person in self._layout.people:
            if person.row not in claims:
                left["In the gradebook with no submission, and left as they were"].append(person.label)

        notices = [f"{reason}: {'; '.join(labels)}." for reason, labels in left.items()]
        if not self._maximum:
            notices.append(f"{self.title!r} states no maximum, so scores are not scaled. See --out-of.")
        return self._sheet.text(), notices

    def _reason_to_skip(self, row: Row, people: list[Person], claims: Counter[int]) -> str | None:
        if not people:
            return "Handed in, but not in the gradebook"
        if len(people) > 1 or claims[people[0].row] > 1:
            return "The same name or id fits more than one student, so enter these yourself"
        if self._sheet.cell(people[0].row, self._column).casefold() in EXCUSED or people[0].locked:
            return "Excused or locked in the gradebook, and left so"
        return "With no score, and left as they were in the gradebook" if row.score is None else None

    def _match(self, rows: list[Row]) -> list[list[Person]]:
        by_lms_id, by_other_id = defaultdict(list), defaultdict(list)
        for person in self._layout.people:
            by_lms_id[_comparable(person.lms_id)].append(person)
            for other in {_comparable(each) for each in person.other_ids if each}:
                by_other_id[other].append(person)
        matches = []
        for who in (row.submission for row in rows):
            if who.source == self._layout.lms:
                matches.append(
                    by_lms_id[_comparable(who.name if who.source == "brightspace" else who.student)]
                )
            else:
                matches.append(by_other_id[_comparable(who.student)] if who.source in OWN_IDS else [])
        return matches

    def _choose_column(self, wanted: str | None) -> int:
        header, candidates = self._layout.header, list(self._layout.maxima)
        chosen = candidates
        if wanted is not None:
            name = wanted.strip().casefold()
            titles = {
                c: re.split(r" *(?:\(\d+\)$|\[|\|\d+$|points grade)", header[c].casefold())[0]
                for c in candidates
            }
            chosen = (
                [c for c in range(len(header)) if header[c].casefold() == name]
                or [c for c in candidates if titles[c] == name]
                or [c for c in candidates if name in header[c].casefold()]
            )
        if len(chosen) == 1 and (chosen[0] in candidates or self._layout.lms == "moodle"):
            return chosen[0]
        if not candidates:
            raise InputError(f"{self._path} has no column for an assignment. Create one, then export again.")
        problem = (
            "has several grade columns" if wanted is None else f"has no one grade column named {wanted!r}"
        )
        listing = "".join(f"\n  {header[column]}" for column in candidates)
        raise InputError(f"{self._path} {problem}. Choose one with COLUMN= or --column:{listing}")


def _open(path: Path) -> tuple[Spreadsheet, Layout]:
    if path.suffix.lower() in (".xlsx", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save it as CSV UTF-8.")
    for separator in SEPARATORS:
        sheet = Spreadsheet(path, separator)
        if layout := recognise(sheet):
            return sheet, layout
    raise InputError(
        f"{path} is not a gradebook that Agent Lab knows. It looks for these columns, between commas, "
        "semicolons or tabs:\n  Canvas: ID and Section\n  Moodle: Identifier, Grade and Maximum Grade\n"
        "  Blackboard: Username, and one that ends like |123456\n  Brightspace: End-of-Line Indicator"
    )


def _comparable(text: str) -> str:
    """Spreadsheets drop leading zeros and add decimals, and LMSs differ in case and spacing."""
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return digits[1] if (digits := re.fullmatch(r"0*(\d+)(?:[.,]00?)?", text)) else text
