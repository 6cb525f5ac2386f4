"""The students of one run. It finds whom a person means by an id, a login, an email address or a name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from grader.classroom.formats.names import id_key
from grader.classroom.record import Submission
from grader.terminal import inert


class ClassList:
    def __init__(self, submissions: Iterable[Submission]) -> None:
        self.submissions = {each.student: each for each in submissions}
        self._by_id: dict[str, set[str]] = defaultdict(set)
        self._by_other_id: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student, each in self.submissions.items():
            self._by_id[id_key(inert(student))].add(student)  # as a sheet shows it
            self._by_name[_name_key(each.name)].add(student)
            for other in each.other_ids:
                self._by_other_id[id_key(other)].add(student)
        for index in (self._by_id, self._by_other_id, self._by_name):
            index.pop("", None)

    def find(self, text: str) -> str | None:
        """None where it fits nobody, or more than one student."""
        if text in self.submissions:
            return text
        key = id_key(text)
        return _only(self._by_id.get(key) or self._by_other_id.get(key) or self._by_name.get(_name_key(text)))

    def find_same(self, other: Submission) -> str | None:
        """The student of another assignment. Moodle gives each student a new id for each assignment."""
        if other.source != "moodle" and other.student in self.submissions:
            return other.student
        by_other_ids = (_only(self._by_other_id.get(id_key(each))) for each in other.other_ids)
        by_name = _only(self._by_name.get(_name_key(other.name))) if other.source == "moodle" else None
        return next(filter(None, by_other_ids), by_name)


def _name_key(name: str) -> str:
    """The words in any order. Digits count, since in a plain folder "ada1" and "ada2" are names."""
    return " ".join(sorted(re.findall(r"\w+", id_key(name))))


def _only(students: set[str] | None) -> str | None:
    return min(students) if students and len(students) == 1 else None
