"""Blackboard Original: a flat download of `<title>_<username>_attempt_<time>_<file>`, with a receipt for each
attempt, and the Grade Center's export. It takes no feedback in bulk.
"""

import contextlib
import re
from datetime import datetime

from grader.classroom.formats.tables import Table
from grader.classroom.formats.text import MEGABYTE
from grader.classroom.lms.base import Items, Layout, Lms, Upload, own_entries, unread_time
from grader.classroom.lms.roster import Person, Roster
from grader.errors import InputError

NAME = re.compile(r"(?P<stem>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))", re.DOTALL)
RECEIPT = re.compile(r"\s*[^:]*: *(?P<name>.*?) *\((?P<id>[^()]+)\)\s*")  # Name: Ada Example (ada)
NO_RECEIPT = {"There is no receipt, so the username was read from the file's name.": "Check the username."}


class Blackboard(Lms):
    name = "blackboard"
    pattern = NAME
    gradebook_columns = "Username, and one that ends like |123456"

    def is_proven_by(self, items: Items) -> bool:
        receipts = self._receipts(items)
        return bool(receipts) and 2 * len(self.claims(items)) > len(items)

    def _receipts(self, items: Items) -> dict[str, tuple[str, str]]:
        """The username and the name for each stem. Only the first line is Blackboard's own."""
        people = {}
        for match in self.claims(items):
            with contextlib.suppress(InputError):
                text = (
                    "" if match["file"] else items[match[0]][0].read(MEGABYTE).decode("utf-8-sig", "replace")
                )
                receipt = RECEIPT.fullmatch(text.strip()[:500].partition("\n")[0])
                if receipt and match["stem"].endswith(f"_{receipt['id']}"):
                    people[match["stem"]] = receipt["id"], receipt["name"]
        return people

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        """Titles and usernames can both hold underscores, so the receipts say where one ends."""
        people = self._receipts(items)
        titles = sorted({stem.removesuffix(username) for stem, (username, _) in people.items()})
        uploads = []
        for match in self.claims(items):
            stem, entries = match["stem"], items.pop(match[0])
            title = next((each for each in titles if stem.startswith(each)), stem[: stem.rfind("_") + 1])
            username, name = people.get(stem, (stem.removeprefix(title), ""))
            upload = Upload(
                match[0], username, name, own_entries(entries, match["file"]) if match["file"] else []
            )
            upload.notes = {} if stem in people else NO_RECEIPT
            try:
                upload.time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            except ValueError:
                upload.notes = upload.notes | unread_time(match["time"])
            uploads.append(upload)
        return uploads

    def layout(self, table: Table) -> Layout | None:
        if not table.has("Username") or not table.matching(r"\|\d+$"):
            return None
        people = []
        for row in table.rows:
            username, number, *names = table.cells(row, "Username", "Student ID", "First Name", "Last Name")
            people.append(Person(row, username, " ".join(names).strip(), username, number))
        # A calculated column's maximum is "up to" some number.
        columns = table.matching(r"^(?!.*\[[^]]*up to)(?:.*\[[^]:]*: *([\d.,]+)[^]]*\])?.*\|\d+$")
        maxima = {column: match[1] or "" for column, match in columns.items()}
        return Layout(people, maxima, table.columns("Last Name", "First Name", "Username", "Student ID"))
