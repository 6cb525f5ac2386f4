"""The students in a gradebook, and which submission is whose."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from grader.classroom.formats.names import id_key, name_key, names_agree
from grader.classroom.record import Submission

BY_HAND = "Enter the grade in the LMS yourself."


@dataclass(frozen=True)
class Person:
    row: int
    id: str  # what the gradebook knows them by
    name: str
    login: str = ""
    number: str = ""  # the student number
    email: str = ""
    section: str = ""
    group: str = ""
    time: datetime | None = None  # of their submission
    notes: tuple[tuple[str, str], ...] = ()  # about their submission, each with what a person should do
    locked: bool = False

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.id, self.login, self.number, self.email))))


Claim = tuple[Submission, list[Person]]
"""A submission, and everyone whose it could be."""


class Roster:
    def __init__(self, people: list[Person]) -> None:
        self.people = people
        self.has_groups = any(person.group for person in people)
        self._by_id = self._index(lambda person: [id_key(person.id)])
        self._by_any_id = self._index(lambda person: map(id_key, person.ids))
        self._by_name = self._index(lambda person: [name_key(person.name)])

    def _index(self, keys: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            for key in set(keys(person)) - {""}:
                index[key].append(person)
        return index

    def with_id(self, text: str) -> list[Person]:
        return self._by_id.get(id_key(text), [])

    def with_any_id(self, text: str) -> list[Person]:
        return self._by_any_id.get(id_key(text), [])

    def with_name(self, text: str) -> list[Person]:
        return self._by_name.get(name_key(text), [])

    def enrol(
        self, matches: list[Claim], absent: Callable[[Person, "Roster"], Submission]
    ) -> list[Submission]:
        """Each submission with the details of its student, and an empty one for each other student."""
        claims = Counter(person.row for _, people in matches for person in people)
        for submission, people in matches:
            if len(people) == 1 and claims[people[0].row] == 1:
                _take_details(submission, people[0])
            elif people:
                note = "This name or id fits more than one student, or more than one submission."
                submission.add_note(note, f"Find out whose work it is. {BY_HAND}")
            elif not submission.actions:
                submission.add_note(
                    "No student in the gradebook matches this submission.",
                    "If this is one of your students, name them in the review sheet's `partner` column.",
                )
        others = [_take_details(absent(each, self), each) for each in self.people if each.row not in claims]
        return [submission for submission, _ in matches] + others


def confirmed(submission: Submission, people: list[Person]) -> Claim:
    """An id alone is not trusted: it could be a group's, or come from another course."""
    agreeing = [person for person in people if names_agree(submission.name, person.name)]
    if people and not agreeing:
        distrust(submission, people[0])
    return submission, agreeing


def distrust(submission: Submission, person: Person) -> None:
    submission.add_note(
        f"In the gradebook, the id {submission.student} has another name, so no grade was entered.",
        f"The gradebook has {person.name}. Check that it belongs to this download. If the work is theirs, "
        "name them in the review sheet's `partner` column.",
    )
    disown(submission)


def disown(submission: Submission) -> None:
    """Keeps a submission's id, and its feedback, away from the student who has the same id."""
    submission.student, submission.feedback_name = submission.label, ""


def _take_details(submission: Submission, person: Person) -> Submission:
    submission.gradebook_id, submission.section = person.id, person.section
    submission.name = person.name or submission.name
    ids = dict.fromkeys([*submission.other_ids, *person.ids])
    submission.other_ids = [each for each in ids if each != submission.student]
    if submission.uploads:
        submission.time = submission.time or person.time
        for note, action in person.notes:
            submission.add_note(note, action)
    return submission
