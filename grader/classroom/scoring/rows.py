"""Makes each student's row, from their results, the course file and people's decisions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from grader.checking.scoring import Scoring
from grader.classroom.checking.class_check import Found
from grader.classroom.formats.tables import heading
from grader.classroom.reading.assignment import Assignment
from grader.classroom.reading.class_list import ClassList
from grader.classroom.reading.course_tables import Adjustment, Extension
from grader.classroom.reading.decisions import COMMENT, FIXED_COLUMNS, OVERRIDE, DecisionLog
from grader.classroom.record import TIME, Flag, Line, ManualPoints, Row, Submission
from grader.classroom.scoring.partners import Teams
from grader.classroom.scoring.slip_days import SlipDays
from grader.classroom.scoring.totals import score_row
from grader.errors import GraderError
from grader.files import digests
from grader.terminal import inert

NO_FILE = "Choose a file in the review sheet's `file` column, or give a score in its `override` column."


@dataclass
class RowMaker:
    assignment: Assignment
    scoring: Scoring
    class_list: ClassList
    log: DecisionLog
    teams: Teams
    slip_days: SlipDays

    def row(self, submission: Submission, found: Found) -> Row:
        student, values = submission.student, self.log.values(submission.student)
        row = Row(submission, [] if isinstance(found, GraderError) else found, self.assignment.maximum)
        row.digests = digests(submission.files)
        row.partners = self.teams.partners(student)
        row.comment = values.get(COMMENT, "")
        row.override = float(values[OVERRIDE]) if OVERRIDE in values else None
        row.manual = [self._manual_points(row, *each) for each in self.assignment.manual.items()]
        row.slip_days_left = self.slip_days.left(submission)
        extended = [each.due for each in self.assignment.extensions if self._is_for(each, student)]
        row.due = max(map(self.assignment.local, extended), default=self.assignment.due)
        row.adjustments = [
            Line(each.points, each.reason)
            for each in self.assignment.adjustments
            if self._is_for(each, student)
        ]
        score_row(row, self.assignment, self.scoring)

        if row.override is not None:  # a person has settled whatever kept the file from being graded
            row.submission = replace(submission, status="graded", actions={})
        elif isinstance(found, GraderError):
            note = f"The grader is at fault: {found}"
            action = "Fix what it names, and run the same command again."
            row.submission = replace(submission, status="error", notes=[note], actions={note: action})
        row.flags = [*_submission_flags(row), *self._review_flags(row), *self._lateness_flags(row)]
        row.flags += self.teams.flags[student]
        row.waits_for = list(self._still_to_give(row)) if row.results and row.override is None else []
        row.note = _note(row)
        return row

    def notices(self) -> Iterator[str]:
        """About what the review sheets say, and no row uses."""
        students = self.log.students
        if absent := [s for s in students if s not in self.class_list.submissions and self.log.values(s)]:
            yield f"Decisions are kept for students who are not in this download: {', '.join(absent)}."
        columns = {column for student in students for column in self.log.values(student)}
        for column in sorted(columns - {*FIXED_COLUMNS, TIME, *map(heading, self.assignment.manual)}):
            yield f"Points for {column} are kept but not counted, since the course file's [manual] has none."

    def _still_to_give(self, row: Row) -> Iterator[str]:
        """Without these the score could be too high or too low, so it does not go to the LMS."""
        yield from (f"the points for {each.title}" for each in row.manual if each.points is None)
        who, costs = row.submission, row.due and self.assignment.deadline.percent_per_day
        if costs and not who.time and (who.marked_late or who.time_is_unread):
            yield "the time of handing in (--times)"
        if costs and row.slip_days_used:
            yield from (f"the grades of milestone {name}" for name in self.slip_days.not_graded)

    def _is_for(self, entry: Extension | Adjustment, student: str) -> bool:
        return self.class_list.find(entry.student) == student

    def _manual_points(self, row: Row, title: str, maximum: float) -> ManualPoints:
        """Partners who are graded on the same files share the points that one of them was given."""
        members = [self.teams.work[partner] for partner in row.partners]
        sharing = [row.submission, *(each for each in members if each.files == row.submission.files)]
        entered = next(
            filter(None, (self.log.values(each.student).get(heading(title)) for each in sharing)), ""
        )
        return ManualPoints(title, float(entered) if entered else None, maximum)

    def _review_flags(self, row: Row) -> Iterator[Flag]:
        student = row.submission.student
        versions = [row.submission.version, self.class_list.submissions[student].version]
        if outdated := self.log.outdated(student, versions):
            yield Flag(
                f"The work has changed since this was decided: {', '.join(outdated)}. It still counts.",
                "Look again. In the review sheet, change it, or type yes under `confirm`.",
            )
        for each in row.manual:
            if (each.points or 0) > each.maximum:
                yield Flag(
                    f"The points for {each.title} are over its maximum.", "Fix them in the review sheet."
                )
        if (row.override or 0) > row.max_score:
            yield Flag(
                "The override is over the maximum.", "If that is a mistake, fix it in the review sheet."
            )
        if row.override is None and any(OVERRIDE in self.log.values(partner) for partner in row.partners):
            yield Flag(
                "A partner has an override, which is not shared.", "Give this student an override too."
            )

    def _lateness_flags(self, row: Row) -> Iterator[Flag]:
        if row.override is not None:
            return
        if row.results and row.submission.marked_late and not row.submission.time:
            yield Flag(
                "The LMS marks this as late, and gives no time.",
                "Give the times with --times. To leave lateness to the LMS, set no `percent_per_day`.",
            )
        if row.slip_days_used and not self.slip_days.knows(row.submission):
            yield Flag(
                "Not found in an earlier milestone, so slip days that were used there are not counted.",
                "Grade each milestone with --gradebook, so that its students can be matched.",
            )


def _submission_flags(row: Row) -> list[Flag]:
    who = row.submission
    flags = [Flag(note, who.actions[note]) for note in who.notes if note in who.actions]
    if not flags and row.score is None and row.handed_in:
        return [Flag(" ".join(who.notes), NO_FILE)]
    return flags


def _note(row: Row) -> str:
    manual = {each.title for each in row.manual}
    lines = [
        f"{line.reason.rstrip('.')} ({line.points:+g})." for line in row.lines if line.reason not in manual
    ]
    problems = [*(flag.problem for flag in row.flags), *(f"Waits for {what}." for what in row.waits_for)]
    sentences = [*row.submission.notes, *_import_failure(row), *problems, *row.remarks, *lines]
    return inert(" ".join(dict.fromkeys(sentences)))


def _import_failure(row: Row) -> list[str]:
    """A file that was not handed in has a note already."""
    failures = filter(None, (result.import_failure for result in row.results))
    first = next((each for each in failures if each.where.partition(":")[0] in row.submission.files), None)
    return [f"{first.message[:300]} ({first.where})"] if first else []
