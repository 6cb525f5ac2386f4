"""Moodle: a download of `<name>_<participant id>_assignsubmission_file/`, and the grading worksheet.

In a team assignment the name and the id are the group's, and only the worksheet says who is in it.
"""

import copy
import re

from grader.classroom.formats.dates import read_times
from grader.classroom.formats.names import GROUP_WORDS, is_garbled, names_agree, words_of
from grader.classroom.formats.tables import Table
from grader.classroom.formats.text import read_number
from grader.classroom.lms.base import Items, Layout, Lms, Upload, own_entries
from grader.classroom.lms.roster import Claim, Person, Roster, confirmed, disown
from grader.classroom.record import CHECK_LATENESS, Submission
from grader.errors import InputError

NAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)", re.DOTALL)
PARTICIPANT = re.compile(r"([^\W\d][^\d,;]*?)\s*(\d+)")  # "Participant 12", in any language
DRAFT = re.compile(r"(?i)draft|entwurf|brouillon|borrador|bozza|concept|rascunho|utkast|черновик|草稿|下書き")
IS_DRAFT = (
    "Moodle has this as a draft, which was never submitted.",
    "It was graded all the same. Decide whether it counts.",
)
NO_TIME = ("The time in Moodle's worksheet could not be read.", CHECK_LATENESS)
SCALE = (
    "this assignment is graded on a scale, so Moodle would ignore a number. In the assignment's settings, "
    "change the grade's type to Point. Then download the worksheet again."
)


class Moodle(Lms):
    name = "moodle"
    pattern = NAME
    gradebook_columns = "Identifier, Grade and Maximum Grade"
    takes_extra_credit = False
    upload_advice = (
        "Upload them in this order. Feedback counts as a change to a grade, and Moodle skips each row "
        "whose grade has changed since the worksheet was downloaded."
    )
    regrade_advice = (
        "If anything was uploaded since you downloaded the worksheet, Moodle will skip those rows. "
        "Download a fresh worksheet, and grade again with --gradebook."
    )

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        claims = self.claims(items)
        has_teams = any(not m["id"] or re.search(rf"(?i)\b({GROUP_WORDS})\d*\b", m["name"]) for m in claims)
        return [
            Upload(
                match[0],
                match["id"] or match["name"],
                "" if is_garbled(match["name"]) else match["name"],
                own_entries(items.pop(match[0]), match["file"]),
                # Only the worksheet can tell a team's id from the id of one of its members.
                feedback_name="" if has_teams else _feedback_name(match["name"], match["id"]),
            )
            for match in claims
        ]

    def layout(self, table: Table) -> Layout | None:
        """The headers are translated, so where they are not English, go by the columns' order and content."""
        identifier = table.column("Identifier") or 0
        ids = {row: PARTICIPANT.fullmatch(table.cell(row, identifier)) for row in table.rows}
        if not ids or not next(iter(ids.values())) or len([name for name in table.header if name]) < 3:
            return None
        participants = {row: match[2] for row, match in ids.items() if match}
        maxima = _maxima(table, list(participants), identifier)
        if not maxima:
            return None
        # A worksheet is of one assignment, and Moodle needs its dates to tell which rows are out of date.
        return Layout(_people(table, participants, min(maxima)), maxima, list(range(len(table.header))))

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim]:
        if roster.has_groups:
            return [claim for each in submissions for claim in _team_claims(each, roster)]
        hidden = len(submissions) > 1 and len({each.name for each in submissions}) == 1  # "Participant"
        found = [(each, roster.with_id(each.student)) for each in submissions]
        claims = found if hidden else [confirmed(each, people) for each, people in found]
        for each, people in claims:
            each.feedback_name = _feedback_name(people[0].name, people[0].id) if len(people) == 1 else ""
        return claims

    def absent(self, person: Person, roster: Roster) -> Submission:
        submission = super().absent(person, roster)
        submission.feedback_name = "" if roster.has_groups else _feedback_name(person.name, person.id)
        return submission

    def notices(self, submissions: list[Submission]) -> list[str]:
        if any(each.gradebook_id for each in submissions):
            return []
        return [
            "If this is a team assignment, give Moodle's grading worksheet with --gradebook before you "
            "return grades or feedback. Without it, a group's id cannot be told from a student's."
        ]


def _feedback_name(name: str, number: str) -> str:
    """Moodle reads the number as a participant's id, or in a team assignment as a group's."""
    name = "Participant" if is_garbled(name) else " ".join(re.findall(r"[^\W_]+", name))[:50]
    return f"{name}_{number}_assignsubmission_file/feedback.html"


def _team_claims(submission: Submission, roster: Roster) -> list[Claim]:
    """A copy of the team's submission for each member."""
    groups = {person.group for person in roster.people if person.group}
    named = [group for group in groups if _as_folder(group) == _as_folder(submission.name)]
    submission.feedback_name, submission.feedback_is_shared = "", True
    if len(named) == 1:
        members = [person for person in roster.people if person.group == named[0]]
        if submission.student.isdigit():  # the default group has no id
            submission.feedback_name = _feedback_name(named[0], submission.student)
    else:  # older sites write a folder for each member: <group>-<name>_<participant id>
        members = [
            person
            for person in roster.with_id(submission.student)
            if words_of(person.name)
            and names_agree(submission.name, person.name)
            and words_of(submission.name)
        ]
    if not members:
        disown(submission)
        return [(submission, [])]
    copies = [copy.deepcopy(submission) for _ in members]
    for each, person in zip(copies, members, strict=True):
        each.student, each.team = person.id, person.group
    return [(each, [person]) for each, person in zip(copies, members, strict=True)]


def _as_folder(group: str) -> str:
    """Moodle turns an underscore into a space, and drops what a file's name cannot hold."""
    return " ".join(re.sub(r"""[&<>"`|':\\/*?]""", "", group).replace("_", " ").split())


def _maxima(table: Table, rows: list[int], identifier: int) -> dict[int, str]:
    """The grade is just before its maximum, which all rows share. A scale lists its values there."""
    columns = range(identifier + 2, len(table.header))
    values = {column: {table.cell(row, column) for row in rows} for column in columns}
    if table.has("Scale"):
        raise InputError(SCALE)
    if (grade := table.column("Grade")) is not None:
        return {grade: max(table.cell(row, table.column("Maximum Grade")) for row in rows)}
    numbers = {column: set(map(read_number, found)) for column, found in values.items()}
    maxima = {c - 1: max(values[c]) for c in columns if len(numbers[c]) == 1 and None not in numbers[c]}
    if not maxima and any(len(found) == 1 and "\n" in max(found) for found in values.values()):
        raise InputError(SCALE)
    return maxima


def _people(table: Table, participants: dict[int, str], grade: int) -> list[Person]:
    english = table.has("Identifier")
    name_column = table.column("Full name") if english else 1
    time_column = table.column("Last modified (submission)") if english else grade + 3
    group_column = next(iter(table.matching(rf"^(?:{GROUP_WORDS})$")), None)
    times = read_times(table.cell(row, time_column) for row in participants)
    people = []
    for row, participant in participants.items():
        others = [table.cell(row, column) for column in range(2, grade) if column != group_column]
        email = next((cell for cell in [*table.cells(row, "Email address"), *others] if "@" in cell), "")
        login, number, changeable, status = table.cells(
            row, "Username", "ID number", "Grade can be changed", "Status"
        )
        statuses = [status] if english else [cell for cell in others if cell != email]
        time = table.cell(row, time_column)
        notes = [IS_DRAFT] * any(map(DRAFT.match, statuses))
        notes += [NO_TIME] * (times[time] is None and any(map(str.isdigit, time)))
        people.append(
            Person(
                row,
                participant,
                table.cell(row, name_column),
                login or email.partition("@")[0],
                number,
                email,
                group=table.cell(row, group_column),
                time=times[time],
                notes=tuple(notes),
                locked=changeable == "No",
            )
        )
    return people
