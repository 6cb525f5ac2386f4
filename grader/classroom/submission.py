"""What one student handed in, and what is known about them."""

from dataclasses import dataclass, field
from datetime import datetime

from grader.course import Files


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

    @property
    def label(self) -> str:
        return self.student if self.name in ("", self.student) else f"{self.name} ({self.student})"

    def add_note(self, note: str, action: str = "") -> None:
        if note not in self.notes:
            self.notes.append(note)
        if action:
            self.actions[note] = action
