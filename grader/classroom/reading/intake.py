"""Reads all that a run is given, so that bad input is refused before any time is spent on checking."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.formats.tables import heading
from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.class_list import ClassList
from grader.classroom.reading.course_file import CourseFile
from grader.classroom.reading.decisions import FILE, DecisionLog
from grader.classroom.reading.downloads import read_download
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.review_sheet import read_sheet, sheets_in
from grader.classroom.reading.selection import Picker
from grader.classroom.reading.times import apply_times
from grader.classroom.record import Record, Row, Submission
from grader.classroom.scoring.scores import counted
from grader.classroom.stored.inputs import read_inputs
from grader.classroom.stored.output_folder import RESULTS, REVIEW, OutputFolder
from grader.classroom.stored.results_file import read_record
from grader.course import Course, Files
from grader.errors import InputError


@dataclass(frozen=True)
class Request:
    download: Path
    out: Path  # a milestone's results go to the folder of its name in here
    settings: CourseFile
    assignment: Assignment
    course_file: bytes | None = None  # as the instructor wrote it
    gradebook: Gradebook | None = None
    reviews: list[Path] = field(default_factory=list)
    times: Path | None = None
    earlier_terms: list[Path] = field(default_factory=list)
    jobs: int | None = None
    require_sandbox: bool = False
    out_for_one_student: Path | None = None  # to use where `out` holds a whole class


class Intake:
    def __init__(self, course: Course, request: Request) -> None:
        self.course, self.request = course, request
        self.steps = list(request.assignment.weights)
        self.folder = OutputFolder(request.out / request.assignment.name)
        self._notices: list[str] = []
        self._own_sheet = [path for path in [self.folder.path / REVIEW] if path.is_file()]
        self._earlier_rows: list[Row] = []
        self.earlier = self._read_earlier()
        self.run = self.earlier.run + 1 if self.earlier else 1
        self.log = DecisionLog(self.earlier.decisions if self.earlier else [])
        self._read_class()
        self.earlier_terms = {
            label: files for path in request.earlier_terms for label, files in self._work_in(path)
        }

    @property
    def notices(self) -> list[str]:
        return [*self._download_notices, *self._notices, *self.log.notices]

    def would_replace_a_class_with_one_student(self) -> bool:
        handed_in = sum(bool(each.uploads) for each in self.class_list.submissions.values())
        return handed_in == 1 < sum(row.handed_in for row in self._earlier_rows)

    def read_decisions_and_times(self) -> None:
        assignment, chosen = self.request.assignment, self._chosen()
        maxima = {heading(title): most for title, most in assignment.manual.items()}
        sheets = {path.resolve(): path for path in [*self._own_sheet, *sheets_in(self.request.reviews)]}
        rows = [row for path in sheets.values() for row in read_sheet(path, assignment.name, maxima)]
        everyone = ClassList(
            [*(row.submission for row in self._earlier_rows), *self.class_list.submissions.values()]
        )
        self.log.take(rows, everyone, maxima, self.run)
        if self._chosen() != chosen:
            self._read_class()
        if self.request.times:
            self._notices += apply_times(self.request.times, self.class_list, assignment)

        submissions = self.class_list.submissions
        if assignment.due and (
            untimed := sum(bool(each.files) and not each.time for each in submissions.values())
        ):
            self._notices.append(
                f"The download gives no time for {counted(untimed, 'submission')}, so no penalty applies. "
                "Give the times with --times."
            )
        if gone := sum(
            row.handed_in and row.submission.student not in submissions for row in self._earlier_rows
        ):
            self._notices.append(
                f"This download lacks {counted(gone, 'student')} of the last run. See history/ for theirs."
            )

    def _read_earlier(self) -> Record | None:
        """The last results in the output folder, if this is a regrade of the same assignment."""

        if not (self.folder.path / RESULTS).exists():
            return None
        try:
            earlier = read_record(self.folder.path / RESULTS)
        except InputError as error:  # review.csv still has the decisions that are in force
            self._notices.append(f"{error} It is kept in history/.")
            return None
        self._earlier_rows = earlier.rows
        if {step.number for step in earlier.steps}.isdisjoint(self.request.assignment.worth):
            self._notices.append("The last results here were of other steps. They are kept in history/.")
            self._own_sheet = []
            return None
        return earlier

    def _read_class(self) -> None:
        request = self.request
        submissions, self._download_notices = self._read(request.download, request.gradebook, self._chosen())
        self.class_list = ClassList(submissions)

    def _read(
        self, path: Path, gradebook: Gradebook | None, chosen: dict[str, str]
    ) -> tuple[list[Submission], list[str]]:
        if (kept := read_inputs(path, self.course)) is not None:
            return kept, []
        return read_download(path, Picker(self.course, self.steps), self.request.out, gradebook, chosen)

    def _chosen(self) -> dict[str, str]:
        students = {decision.student for decision in self.log.decisions}
        return {student: file for student in students if (file := self.log.values(student).get(FILE))}

    def _work_in(self, path: Path) -> list[tuple[str, Files]]:
        submissions, _ = self._read(path, None, {})
        labels = (" ".join(dict.fromkeys(filter(None, (each.name, each.student)))) for each in submissions)
        return [
            (f"{path}: {label}", each.files)
            for label, each in zip(labels, submissions, strict=True)
            if each.files
        ]
