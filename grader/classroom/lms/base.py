"""What every LMS module provides, and the pieces that they share."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.formats.entries import Entry
from grader.classroom.formats.tables import Table
from grader.classroom.lms.roster import Claim, Person, Roster, confirmed
from grader.classroom.record import CHECK_LATENESS, Submission

Items = dict[str, list[Entry]]
"""What is at the top of a download: each name, with the entries at and under it."""


@dataclass
class Upload:
    """One item of a download, as far as it is one student's."""

    item: str
    account: str  # what tells one student from another
    name: str
    entries: list[Entry]  # under the names that the student gave them
    student: str = ""  # where it is not the account
    time: datetime | None = None
    attachment: int = 0  # Canvas gives no time, but a later file has a higher number
    late: bool = False
    team: str = ""
    other_ids: list[str] = field(default_factory=list)
    feedback_name: str = ""
    feedback_is_shared: bool = False
    is_one_of_several: bool = False  # and nothing says which of the student's uploads is meant
    notes: dict[str, str] = field(default_factory=dict)  # each with what a person should do, or ""


@dataclass
class Layout:
    """Where a gradebook keeps its students and its grades."""

    people: list[Person]
    maxima: dict[int, str]  # each grade column, with its maximum as written
    imported: list[int]  # the columns that an import needs, beside the graded one
    preamble: list[int] = field(default_factory=list)  # the rows that it needs above the students


class Lms:
    """One kind of download, with the gradebook and the feedback that go with it."""

    name: str
    # An item's name. Its group "file" is the part that the student chose, which must decide nothing.
    pattern: re.Pattern[str]
    gradebook_columns = ""  # how its gradebook is recognised, in words
    has_own_ids = True  # so its download fits no other LMS's gradebook
    states_maximum = True
    takes_extra_credit = True
    upload_advice = ""
    regrade_advice = ""

    def claims(self, items: Items) -> list[re.Match[str]]:
        """The names in a download that this LMS could have written."""
        return [match for name in items if (match := self.pattern.fullmatch(name))]

    def is_proven_by(self, items: Items) -> bool:
        """Whether the download holds a file that only this LMS writes."""
        return False

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        """Takes what it knows out of `items`. The roster is empty if there is no gradebook."""
        raise NotImplementedError

    def layout(self, table: Table) -> Layout | None:
        """None if the table is not this LMS's gradebook."""
        return None

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim] | None:
        """None if the download does not say who its students are."""
        return [confirmed(each, roster.with_id(each.student)) for each in submissions]

    def absent(self, person: Person, roster: Roster) -> Submission:
        """For a student who handed in nothing, with the id that this kind of download would give them."""
        return Submission(person.id, person.name, self.name, status="missing")

    def notices(self, submissions: list[Submission]) -> list[str]:
        return []


def is_file(entries: list[Entry]) -> bool:
    return all(len(entry.parts) == 1 and (entry.open or entry.problem) for entry in entries)


def own_entries(entries: list[Entry], file: str | None = None) -> list[Entry]:
    """Paths as the student had them. `file` is the end of the item's name, where the student chose that."""
    if file:
        return [e.moved(file, *e.parts[1:], prefix=e.parts[0].removesuffix(file)) for e in entries]
    inside = [
        entry.moved(*entry.parts[1:], prefix=f"{entry.parts[0]}/") for entry in entries if entry.parts[1:]
    ]
    return inside or [entry for entry in entries if entry.open or entry.problem]


def unread_time(text: str) -> dict[str, str]:
    note = f'The date "{text}" could not be read, or could be read in two ways, so it was not used.'
    return {note: CHECK_LATENESS}
