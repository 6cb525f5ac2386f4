"""Reads all that a run is given, so that bad input is refused before any time is spent on checking."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader.classroom.formats.tables import heading
from grader.classroom.formats.text import number
from grader.classroom.reading.class_list import ClassList
from grader.classroom.reading.course_file import read_course_file
from grader.classroom.reading.course_tables import Adjustment, Extension
from grader.classroom.reading.decisions import FILE, DecisionLog
from grader.classroom.reading.downloads import read_download
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.options import Options
from grader.classroom.reading.review_sheet import read_review_sheet, sheets_in
from grader.classroom.reading.selection import Picker
from grader.classroom.reading.times import read_times_file
from grader.classroom.record import TIME, Record, Row, Submission
from grader.classroom.stored.inputs import Given, read_given, read_inputs
from grader.classroom.stored.output_folder import RESULTS, REVIEW_SHEETS, OutputFolder
from grader.classroom.stored.results_file import read_record
from grader.course import Course, Files
from grader.errors import InputError
from grader.terminal import counted


def read_everything(course: Course, options: Options) -> "Intake":
    """A regrade also has what the last run was given. Another class in the same folder does not."""
    given = options.given
    name = options.milestone or ""
    if given.course:
        name = read_course_file(given.course, course).assignment(course, options.milestone).name
    kept = options.still_holding(read_given(OutputFolder(options.out / name).path))
    try:
        intake = Intake(course, options, kept)
    except InputError as error:
        raise InputError(f"{error}\n{kept.reminder()}".strip()) from None

    if options.out_for_one_student and intake.would_replace_a_class_with_one_student():
        alone = replace(options, out=options.out_for_one_student, out_for_one_student=None)
        return read_everything(course, alone.with_kept(Given(kept.course, kept.seed)))
    if kept.values() and not intake.is_a_regrade():
        intake = Intake(course, options, Given())
        intake.notices.append(
            "The last run here was of other students or steps, so its options are not used."
        )
    intake.read_decisions()
    return intake


class Intake:
    def __init__(self, course: Course, options: Options, kept: Given) -> None:
        self.course, self.options, self.kept = course, options.with_kept(kept), kept
        given = self.options.given
        self.copies = {name: path.read_bytes() for name, path in given.files().items()}
        self.settings = read_course_file(given.course, course, given.seed)
        self.assignment = self.settings.assignment(course, options.milestone)
        self.steps = list(self.assignment.weights)
        if (given.column or given.out_of) and not given.gradebook:
            raise InputError("--column and --out-of go with --gradebook.")
        column = given.column or self.assignment.column
        self.gradebook = Gradebook(given.gradebook, column, given.out_of) if given.gradebook else None

        self.folder = OutputFolder(options.out / self.assignment.name)
        self.notices: list[str] = []
        self._own_sheets = [path for name in REVIEW_SHEETS if (path := self.folder.path / name).is_file()]
        self._last_rows: list[Row] = []
        self.last = self._read_last_record()
        self.run = self.last.run + 1 if self.last else 1
        self.log = DecisionLog(self.last.decisions if self.last else [])
        self._read_class()
        self.earlier_terms = {label: files for path in given.earlier for label, files in self._work_in(path)}

    def would_replace_a_class_with_one_student(self) -> bool:
        return len(self._handed_in()) == 1 < sum(row.handed_in for row in self._last_rows)

    def is_a_regrade(self) -> bool:
        """Results that cannot be read are taken to be this class's."""
        students = {row.submission.student for row in self._last_rows}
        return not students or (self.last is not None and not students.isdisjoint(self._handed_in()))

    def read_decisions(self) -> None:
        chosen = self._chosen()
        self._read_review_sheets()
        if self._chosen() != chosen:
            self._read_class()
        self._read_times()
        self._find_the_course_files_students()
        self.notices = [*self._download_notices, *self.notices, *self.log.notices]
        present = self.class_list.submissions
        if gone := sum(row.handed_in and row.submission.student not in present for row in self._last_rows):
            self.notices.append(
                f"This download lacks {counted(gone, 'student')} of the last run. See history/ for theirs."
            )

    def _read_review_sheets(self) -> None:
        maxima = {heading(title): most for title, most in self.assignment.manual.items()}
        rows = []
        for path in {p.resolve(): p for p in [*self._own_sheets, *sheets_in(self.options.reviews)]}.values():
            found, notices = read_review_sheet(path, self.assignment.name, list(maxima))
            rows += found
            self.notices += notices
        everyone = ClassList(
            [*(row.submission for row in self._last_rows), *self.class_list.submissions.values()]
        )
        scores = {row.submission.student: {number(row.score)} for row in self._last_rows}
        for change in self.last.changes if self.last else []:
            scores.setdefault(change.student, set()).add(number(change.old))
        self.log.take(rows, everyone, maxima, scores, self.run)

    def _read_times(self) -> None:
        """A time is a decision like any other, so it holds until it is replaced."""
        path, submissions = self.options.times, self.class_list.submissions
        times: dict[str, datetime | None] = {}
        if "times" in self.options.forget:
            times = dict.fromkeys(self.log.students)
        if path:
            found, notices = read_times_file(path, self.class_list, self.assignment)
            times |= found
            self.notices += notices
        for student, time in times.items():
            version = submissions[student].version if student in submissions else ""
            self.log.decide(
                student, TIME, time.isoformat() if time else "", version, self.run, str(path or "")
            )
        for student, each in submissions.items():
            if text := self.log.values(student).get(TIME):
                each.time = datetime.fromisoformat(text)
        untimed = sum(bool(each.files) and not each.time for each in submissions.values())
        if untimed and self.assignment.due:
            self.notices.append(
                f"The download gives no time for {counted(untimed, 'submission')}, so no penalty applies. "
                "Give the times with --times."
            )

    def _find_the_course_files_students(self) -> None:
        """A gradebook has everyone, so an extension that fits nobody there is a slip of the hand."""
        entries: list[Extension | Adjustment] = [*self.assignment.extensions, *self.assignment.adjustments]
        for entry in entries:
            if self.class_list.find(entry.student):
                continue
            named = f"The course file's {type(entry).__name__.lower()}s name {entry.student}"
            if self.gradebook and self.gradebook.is_enrolled and not self.gradebook.is_anonymous:
                raise InputError(
                    f"{named}, which fits no one student of the gradebook. Correct or remove it."
                )
            self.notices.append(f"{named}, who is not a student in this download.")

    def _read_last_record(self) -> Record | None:
        """The last results in the output folder, if they are of the same assignment."""
        if not (self.folder.path / RESULTS).exists():
            return None
        try:
            last = read_record(self.folder.path / RESULTS)
        except InputError as error:  # review.csv still has the decisions that are in force
            self.notices.append(f"{error} It is kept in history/. If you gave --times, give it again.")
            return None
        self._last_rows = last.rows
        if {step.number for step in last.steps}.isdisjoint(self.assignment.worth):
            self.notices.append("The last results here were of other steps. They are kept in history/.")
            self._own_sheets = []
            return None
        return last

    def _read_class(self) -> None:
        submissions, self._download_notices = self._read(
            self.options.download, self.gradebook, self._chosen()
        )
        self.class_list = ClassList(submissions)

    def _read(
        self, path: Path, gradebook: Gradebook | None, chosen: dict[str, str]
    ) -> tuple[list[Submission], list[str]]:
        if (kept := read_inputs(path)) is not None:
            return kept, []
        return read_download(path, Picker(self.course, self.steps), self.options.out, gradebook, chosen)

    def _handed_in(self) -> list[str]:
        return [student for student, each in self.class_list.submissions.items() if each.uploads]

    def _chosen(self) -> dict[str, str]:
        return {
            student: file for student in self.log.students if (file := self.log.values(student).get(FILE))
        }

    def _work_in(self, path: Path) -> list[tuple[str, Files]]:
        if not path.exists():
            raise InputError(f"{path}, which has an earlier term's work, is not there.")
        return [(f"{path}: {each.label}", each.files) for each in self._read(path, None, {})[0] if each.files]
