"""A plain folder, from no LMS: each folder, archive or Python file is a student, such as a git clone."""

import re
from collections import Counter

from grader.classroom.formats.archives import ARCHIVE
from grader.classroom.formats.entries import Entry
from grader.classroom.lms.base import Items, Lms, Upload, is_file, own_entries
from grader.classroom.lms.roster import Claim, Person, Roster
from grader.classroom.record import Submission

SOURCE = re.compile(r"(?i)\.(py|ipynb|py\.txt)$")
# A second invitation gives lab1-ada-1, and a second download "ada (1)".
REPEAT = re.compile(r"(.+?)(?:-\d| ?\(\d\))")


class Plain(Lms):
    name = "plain"
    has_own_ids = False

    def __init__(self, main_file: str) -> None:
        self._main_file = main_file.rpartition("/")[2]

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        uploads = []
        for item, entries in list(items.items()):
            if student := student_of(item, entries):
                del items[item]
                if is_file(entries) and item.lower().endswith(".py"):
                    entries = [entry.moved(self._main_file) for entry in entries]
                uploads.append(Upload(item, student, student, own_entries(entries)))
        _join_repeats(uploads, roster)
        return uploads

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim]:
        prefix = _common_prefix([each.student for each in submissions], roster)
        return [(each, _people_named(each.student, prefix, roster)) for each in submissions]

    def absent(self, person: Person, roster: Roster) -> Submission:
        return Submission(
            person.login or person.number or person.id, person.name, self.name, status="missing"
        )


def student_of(item: str, entries: list[Entry]) -> str | None:
    """The student that an item is named after. None for any other kind of file."""
    if not is_file(entries):
        return item
    suffix = SOURCE.search(item) or ARCHIVE.search(item)
    return item[: suffix.start()] if suffix and "/" not in item else None


def _people_named(name: str, prefix: str, roster: Roster) -> list[Person]:
    """By any id, or as a clone named <prefix>-<login>, or by the full name."""
    return roster.with_any_id(name) or roster.with_any_id(name.removeprefix(prefix)) or roster.with_name(name)


def _join_repeats(uploads: list[Upload], roster: Roster) -> None:
    """lab1-ada-1 is more of lab1-ada's work, unless the gradebook has a student ada-1."""
    names = {upload.account for upload in uploads}
    prefix = _common_prefix(list(names), roster)

    def is_a_login(name: str) -> bool:
        return bool(roster.with_any_id(name) or roster.with_any_id(name.removeprefix(prefix)))

    for upload in uploads:
        repeat = REPEAT.fullmatch(upload.account)
        if repeat and not is_a_login(upload.account) and (repeat[1] in names or is_a_login(repeat[1])):
            upload.account = upload.name = repeat[1]
    counts = Counter(upload.account for upload in uploads)
    for upload in uploads:
        upload.is_one_of_several = counts[upload.account] > 1


def _common_prefix(names: list[str], roster: Roster) -> str:
    """Prefixes and logins can both hold dashes, so take the one prefix that leaves the most logins.

    A student's own name never decides: lab1-mary-ann is not ann's, if the other clones begin with lab1-.
    """
    votes = Counter(
        name[:end]
        for name in names
        for end in (0, *(dash.end() for dash in re.finditer("[-_]", name)))
        if any(person.login or person.number for person in roster.with_any_id(name[end:]))
    )
    return max(sorted(votes, key=len), key=lambda prefix: votes[prefix], default="")
