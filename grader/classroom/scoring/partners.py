"""Who works with whom: the teams that the LMS gives, and the partners that a review sheet names."""

import re
from collections import defaultdict
from dataclasses import replace

from grader.classroom.reading.class_list import ClassList
from grader.classroom.reading.decisions import PARTNER, DecisionLog
from grader.classroom.record import Flag, Submission


class Teams:
    def __init__(self, class_list: ClassList, log: DecisionLog) -> None:
        self.flags: dict[str, list[Flag]] = defaultdict(list)
        self._students = class_list
        self._team_of = {student: frozenset([student]) for student in class_list.submissions}
        first_member: dict[str, str] = {}
        for student, submission in class_list.submissions.items():
            if submission.team:
                self._join(student, first_member.setdefault(submission.team, student))
            self._join_named(student, log.values(student).get(PARTNER, ""))
        self.work = {student: self._work_of(own) for student, own in class_list.submissions.items()}

    def members(self, student: str) -> frozenset[str]:
        return self._team_of[student]

    def partners(self, student: str) -> list[str]:
        return sorted(self.members(student) - {student})

    def _work_of(self, own: Submission) -> Submission:
        """A student with no file of their own is graded on the team's, with its time."""
        others = [self._students.submissions[partner] for partner in self.partners(own.student)]
        with_files = [each for each in others if each.status == "graded"]
        if own.status != "missing" or not with_files:
            return own
        lender = with_files[0]
        if any(each.files != lender.files for each in with_files):
            problem = "Their partners handed in different files."
            self.flags[own.student].append(
                Flag(problem, "Give the score in the review sheet's `override` column.")
            )
            return own
        shared = {
            name: getattr(lender, name) for name in ("files", "status", "time", "marked_late", "version")
        }
        return replace(own, **shared, notes=["This is the work that a partner handed in."], actions={})

    def _join_named(self, student: str, cell: str) -> None:
        for part in re.split(r"[;\n]", cell):
            names = [part] if self._students.find(part.strip()) else part.split(",")  # or "Example, Ada"
            for name in filter(None, map(str.strip, names)):
                if partner := self._students.find(name):
                    self._join(student, partner)
                    continue
                action = (
                    "Put the partner's `student` id in the review sheet. "
                    "A partner who handed in nothing is known only with --gradebook."
                )
                self.flags[student].append(Flag(f"The partner {name!r} fits no one student.", action))

    def _join(self, student: str, partner: str) -> None:
        team = self._team_of[student] | self._team_of[partner]
        self._team_of.update(dict.fromkeys(team, team))
