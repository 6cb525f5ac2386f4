"""Canvas: a flat download of `<name>[_LATE]_<user id>_<attachment id>_<file>`, and the gradebook's export."""

import re

from grader.classroom.formats.names import is_garbled, is_only_the_name, names_agree, sounds_like_a_group
from grader.classroom.formats.tables import Table
from grader.classroom.lms.base import Items, Layout, Lms, Upload, is_file, own_entries
from grader.classroom.lms.roster import Claim, Person, Roster, confirmed
from grader.classroom.record import Submission
from grader.errors import InputError

FILE = r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)"
NAME = re.compile(
    rf"(?:(?P<anonymous>(?:LATE_)?anon_[^\W_]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d{{1,20}})){FILE}",
    re.DOTALL,
)
# Canvas removes a number from the middle of a group's name, but not from its end.
NUMBERED_GROUP = re.compile(rf"(?P<name>.*?_\d{{1,4}})(?P<late>)_(?P<id>\d{{1,20}}){FILE}", re.DOTALL)
TEST_STUDENT = "Student, Test"  # the account behind "Student View"
IDENTITY = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)
ANONYMOUS = "Canvas does not say who handed this in."


class Canvas(Lms):
    name = "canvas"
    pattern = NAME
    gradebook_columns = "ID and Section"

    def claims(self, items: Items) -> list[re.Match[str]]:
        """Names such as ada_2026_03_lab.zip and bo_2026_03_lab.zip fit too, but give everyone one id."""
        claims = super().claims(items)
        names, ids = ({match[part] for match in claims} for part in ("name", "id"))
        has_files = any(is_file(items[match[0]]) for match in claims)
        return claims if has_files and (len(ids) > 1 or len(names) == 1) else []

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        uploads = []
        for match in self.claims(items):
            if anonymous := match["anonymous"]:
                upload = Upload(match[0], anonymous.rpartition("_")[2], "", [], notes={ANONYMOUS: ""})
                upload.late, sender = anonymous.startswith("LATE"), anonymous
            else:
                match = _likelier_reading(match, roster)
                name = "" if is_garbled(match["name"]) else match["name"]
                upload = Upload(match[0], match["id"], name, [], late=bool(match["late"]))
                # Canvas takes the first two numbers in a name for the user and the attachment.
                sender = f"{re.sub(r'[^a-z]', '', name) or 'student'}{'_LATE' * upload.late}_{match['id']}"
            upload.entries = own_entries(items.pop(match[0]), match["file"])
            upload.feedback_is_shared = True  # until a gradebook shows that the name is one student's
            if match["attachment"]:
                # Canvas shows feedback under the attachment's own name, so a zip must be answered with a zip.
                suffix = "zip" if match["file"].lower().endswith(".zip") else "txt"
                upload.attachment = int(match["attachment"])
                upload.feedback_name = f"{sender}_{upload.attachment}_feedback.{suffix}"
            uploads.append(upload)
        return uploads

    def layout(self, table: Table) -> Layout | None:
        if not table.has("ID", "Section"):
            return None
        if not table.has("Student") and not table.has("LastName", "FirstName"):
            raise InputError("it has no names: neither a column Student, nor LastName and FirstName.")
        people, maximum_row = [], None
        for row in table.rows:
            name = ", ".join(filter(None, table.cells(row, "Student", "LastName", "FirstName")))
            user_id, login, number, section = table.cells(row, "ID", "SIS Login ID", "SIS User ID", "Section")
            if user_id and (name != TEST_STUDENT or number):
                people.append(Person(row, user_id, name, login, number, section=section))
            elif any(cell.strip().casefold() == "points possible" for cell in table.sheet.rows[row]):
                maximum_row = row
        columns = table.matching(r"\(\d+\)$")
        maxima = {c: "" if maximum_row is None else table.cell(maximum_row, c) for c in columns}
        preamble = [] if maximum_row is None else list(range(table.rows.start, maximum_row + 1))
        preamble = [row for row in preamble if not table.cell(row, table.column("ID"))]
        return Layout(people, maxima, table.columns(*IDENTITY), preamble)

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim] | None:
        """A group's upload has the group's name, and the id of the member who sent it."""
        if any(ANONYMOUS in each.notes for each in submissions):
            return None
        found = [(each, roster.with_id(each.student)) for each in submissions]
        for each, people in found:
            each.feedback_is_shared = not any(is_only_the_name(each.name, person.name) for person in people)
        other_names = [e for e, people in found if people and not names_agree(e.name, people[0].name)]
        in_groups = len(other_names) > max(len(submissions) / 2, 1)
        for each in other_names:
            is_a_student = any(names_agree(each.name, person.name) for person in roster.people if person.name)
            if not is_a_student and (in_groups or sounds_like_a_group(each.name)):
                each.team, each.name = f"{each.name} ({each.student})", ""
                each.add_note(
                    f"Handed in for the group {each.team.rpartition(' ')[0]}.",
                    "Canvas does not say who else is in the group. To give them the same score, put "
                    f"{each.student} in their `partner` column of the review sheet.",
                )
        return [confirmed(each, people) for each, people in found]

    def notices(self, submissions: list[Submission]) -> list[str]:
        if not any(ANONYMOUS in each.notes for each in submissions):
            return []
        return [
            "This download is anonymous, and Canvas cannot import anonymous grades. Enter them in "
            "SpeedGrader, or turn anonymous grading off, download again and grade that."
        ]


def _likelier_reading(match: re.Match[str], roster: Roster) -> re.Match[str]:
    """team_12_11_901_agent.py is from user 11 of team_12, or it is user 12's file 901_agent.py.

    A student chooses none of the first two numbers, so neither reading lets them pose as a classmate.
    """
    group = NUMBERED_GROUP.fullmatch(match[0])
    if not group or group["name"] != f"{match['name']}_{match['id']}":
        return match
    if any(names_agree(match["name"], person.name) for person in roster.with_id(match["id"])):
        return match
    if roster.people:
        return group if roster.with_id(group["id"]) else match
    # With no gradebook: groups have small numbers, and Canvas has more attachments than users.
    is_group = sounds_like_a_group(match["name"]) or int(match["attachment"]) < int(match["id"])
    return group if is_group and len(match["id"]) <= 2 else match
