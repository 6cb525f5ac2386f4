"""The record of one grading: who handed in what, what the checks found, what people decided, and the scores.

Every output is made from it. `results_file` stores it as results.json, and reads it back.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from grader.checking.outcomes import StepResult
from grader.checking.scoring import Score, Scoring
from grader.course import Files

TIME = "hand-in time"  # the column of a decision that comes from --times
CHECK_LATENESS = "If the course has a deadline, give the time with --times."


@dataclass
class Submission:
    student: str
    name: str
    source: str  # the LMS, or "plain"
    files: Files = field(default_factory=dict)
    status: str = "graded"  # or missing, ambiguous or error
    time: datetime | None = None  # with no zone where the LMS gives none
    marked_late: bool = False
    notes: list[str] = field(default_factory=list)  # the student may read these, so they name no classmate
    actions: dict[str, str] = field(default_factory=dict)  # for each note that needs a person: what to do
    uploads: list[str] = field(default_factory=list)  # their names in the download; none if nothing came
    candidates: list[str] = field(default_factory=list)  # the files that a person could choose to grade
    version: str = ""  # a digest of the candidates, whichever is chosen
    team: str = ""  # the same for students who, says the LMS, handed in together
    section: str = ""
    other_ids: list[str] = field(default_factory=list)  # such as a login, a student number or an email
    gradebook_id: str = ""  # of the gradebook's row, where one was matched
    feedback_name: str = ""  # the path in feedback.zip that the LMS takes back
    feedback_is_shared: bool = False  # the LMS may show that file to a whole group
    unsettled: Files = field(default_factory=dict)  # the candidates, while a person has to choose one

    @property
    def label(self) -> str:
        has_name = self.name in ("", self.student) or self.student.startswith(f"{self.name} (")
        return self.student if has_name else f"{self.name} ({self.student})"

    @property
    def time_is_unread(self) -> bool:
        return CHECK_LATENESS in self.actions.values()

    def add_note(self, note: str, action: str = "") -> None:
        if note not in self.notes:
            self.notes.append(note)
        if action:
            self.actions[note] = action


@dataclass(frozen=True)
class Flag:
    """Something that needs a person. It is written for the instructor, and no student sees it."""

    problem: str
    action: str


@dataclass(frozen=True)
class Line:
    """Points that are added to a score or taken from it."""

    points: float
    reason: str


@dataclass(frozen=True)
class ManualPoints:
    title: str
    points: float | None  # None until someone enters them
    maximum: float


@dataclass(frozen=True)
class Decision:
    """One cell that someone filled in or cleared, in a review sheet or a sheet of times."""

    student: str
    column: str
    value: str
    version: str  # of the student's work, as the sheet had it
    run: int  # the one that read the sheet
    sheet: str
    stamp: str  # of its row


@dataclass(frozen=True)
class Change:
    """A score that a regrade changed."""

    student: str
    name: str
    old: float | None
    new: float | None
    why: str
    run: int


@dataclass
class Row:
    """One student."""

    submission: Submission
    results: list[StepResult]  # empty where nothing was checked
    max_score: float
    points: dict[int, float] = field(default_factory=dict)  # of each step
    score: float | None = None
    checks: Score | None = None  # the checks' part of the score, with the promises
    lines: list[Line] = field(default_factory=list)  # they add up from `checks.subtotal`, or 0, to `score`
    due: datetime | None = None  # with any extension
    days_late: int = 0  # with those that slip days cover
    slip_days_used: int = 0
    slip_days_left: int | None = None  # None where the course has none
    late_penalty: float = 0
    adjustments: list[Line] = field(default_factory=list)
    manual: list[ManualPoints] = field(default_factory=list)
    comment: str = ""
    override: float | None = None
    partners: list[str] = field(default_factory=list)  # their student ids
    remarks: list[str] = field(default_factory=list)  # for the student too, about what is not in `lines`
    flags: list[Flag] = field(default_factory=list)
    waits_for: list[str] = field(default_factory=list)  # what a person must give before the score is final
    note: str = ""  # the flags' problems and the remarks, on one line
    digests: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each graded file
    page: str = ""

    @property
    def handed_in(self) -> bool:
        """False for a student who is only in the gradebook."""
        return self.submission.status != "missing" or bool(self.submission.uploads)

    @property
    def harm_penalty(self) -> float:
        return self.checks.penalty if self.checks else 0

    @property
    def promises(self) -> dict[str, bool]:
        """Whether each is kept. Empty where there was no trial."""
        return self.checks.promises if self.checks else {}

    @property
    def broken_promises(self) -> list[str]:
        return [promise for promise, is_kept in self.promises.items() if not is_kept]

    @property
    def final_score(self) -> float | None:
        """What goes to the LMS."""
        return None if self.waits_for else self.score


@dataclass(frozen=True)
class GradedStep:
    number: int
    title: str
    points: float


@dataclass
class Record:
    agent_lab_version: str
    course_version: str
    versions: dict[str, str]  # of Python, and of each package that a grade depends on
    seed: str
    steps: list[GradedStep]
    title: str = ""
    milestone: str = ""
    scoring: Scoring = Scoring()
    protections: dict[str, bool] = field(default_factory=dict)
    run: int = 1  # counts the runs into this folder that changed something
    notices: list[str] = field(default_factory=list)  # about the whole class
    similarity: dict[str, Any] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)  # of every run, oldest first
    changes: list[Change] = field(default_factory=list)  # of every run, oldest first
    rows: list[Row] = field(default_factory=list)

    @property
    def has_errors(self) -> bool:
        return any(row.submission.status == "error" for row in self.rows)
