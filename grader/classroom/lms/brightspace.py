"""Brightspace: a download of `<n>-<n> - <name> - <time>/`, and the gradebook's export.

The numbers are not in the gradebook, so students are matched by name. Each site writes names and
times in its own way.
"""

import re

from grader.classroom.formats.dates import read_times
from grader.classroom.formats.names import names_agree
from grader.classroom.formats.tables import Table
from grader.classroom.lms.base import Items, Layout, Lms, Upload, own_entries, unread_time
from grader.classroom.lms.roster import Claim, Person, Roster
from grader.classroom.record import Submission
from grader.errors import InputError

# The time is the first part after the name that has three numbers in it.
NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - "
    r"(?P<time>(?:(?:(?! - )\D)*\d+(?!\d)){3,7}(?:(?! - )\D)*)(?: - (?P<file>.+))?",
    re.DOTALL,
)
FEEDBACK = "feedback.html"


class Brightspace(Lms):
    name = "brightspace"
    pattern = NAME
    gradebook_columns = "End-of-Line Indicator"
    states_maximum = False

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        items.pop("index.html", None)
        claims = self.claims(items)
        times = read_times(match["time"] for match in claims)
        return [
            Upload(
                match[0],
                match["id"],
                match["name"],
                own_entries(items.pop(match[0]), match["file"]),
                student=match["name"],
                time=times[match["time"]],
                feedback_name=match[0][: match.end("time")] + (" - " if match["file"] else "/") + FEEDBACK,
                notes={} if times[match["time"]] else unread_time(match["time"]),
            )
            for match in claims
        ]

    def layout(self, table: Table) -> Layout | None:
        if not table.has("End-of-Line Indicator"):
            return None
        people, section_column = [], next(iter(table.matching("^Sections?$")), None)
        for row in table.rows:
            login, number, email = (
                cell.removeprefix("#") for cell in table.cells(row, "Username", "OrgDefinedId", "Email")
            )
            name = " ".join(table.cells(row, "First Name", "Last Name")).strip()
            if key := login or number or name:
                people.append(Person(row, key, name, login, number, email, table.cell(row, section_column)))
        columns = table.matching(r"Points Grade(?:.*MaxPoints: ?([\d.,]+))?")
        maxima = {column: match[1] or "" for column, match in columns.items()}
        if not (ids := table.columns("OrgDefinedId", "Username")):
            raise InputError("Brightspace imports by OrgDefinedId or Username. Export it again with one.")
        return Layout(people, maxima, ids + table.columns("End-of-Line Indicator"))

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim]:
        matches = [(each, _people_named(each.name, roster)) for each in submissions]
        if not any(people for _, people in matches) and not any(person.name for person in roster.people):
            raise InputError(
                "The gradebook has no names, and this Brightspace download has nothing else to match. "
                "Export it again with First Name and Last Name."
            )
        return matches

    def absent(self, person: Person, roster: Roster) -> Submission:
        return Submission(person.name or person.id, person.name, self.name, status="missing")


def _people_named(text: str, roster: Roster) -> list[Person]:
    """By the name in either order, or by a student number with a name that agrees."""
    for number in re.findall(r"\b\w*\d\w*", text):
        if people := roster.with_any_id(number):
            return [person for person in people if names_agree(text.replace(number, ""), person.name)]
    return roster.with_name(text)
