"""Gradescope's export: a folder for each submission, and one file that says who handed in each."""

import re
from typing import Any

import yaml

from grader.classroom.formats.dates import read_times
from grader.classroom.formats.text import MEGABYTE
from grader.classroom.lms.base import Items, Lms, Upload, own_entries, unread_time
from grader.classroom.lms.roster import Claim, Person, Roster, confirmed
from grader.classroom.record import Submission
from grader.errors import InputError

METADATA = "submission_metadata.yml"


class Gradescope(Lms):
    name = "gradescope"
    pattern = re.compile(r"submission_(\d+|metadata\.yml)")
    has_own_ids = False

    def claims(self, items: Items) -> list[re.Match[str]]:
        return super().claims(items) if self.is_proven_by(items) else []

    def is_proven_by(self, items: Items) -> bool:
        return METADATA in items

    def uploads(self, items: Items, roster: Roster) -> list[Upload]:
        text = re.sub(rb"(?m)^\.\.\.\s*$", b"", items.pop(METADATA)[0].read(200 * MEGABYTE))
        # Every value stays text, so 007 keeps its zeros.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        try:
            records = yaml.load(text, loader).items()
            return [upload for folder, record in records for upload in _uploads(folder, record, items)]
        except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{METADATA} cannot be read: {' '.join(str(error).split())}") from None

    def match(self, submissions: list[Submission], roster: Roster) -> list[Claim]:
        """By the student number, or else by the email, or else by the email's first part as a login."""
        matches = []
        for each in submissions:
            ids = [each.student, *each.other_ids]
            logins = [text.partition("@")[0] for text in ids if "@" in text]
            matches.append(confirmed(each, next(filter(None, map(roster.with_any_id, ids + logins)), [])))
        return matches

    def absent(self, person: Person, roster: Roster) -> Submission:
        return Submission(
            person.number or person.login or person.id, person.name, self.name, status="missing"
        )


def _uploads(folder: str, record: Any, items: Items) -> list[Upload]:
    """One for each member of the group."""
    entries, stamp = own_entries(items.pop(folder, [])), record.get(":created_at", "")
    time, people = read_times([stamp])[stamp], record.get(":submitters") or [{}]
    uploads = []
    for person in people:
        sid, email, name = (
            "" if (value := str(person.get(key, ""))) in ("~", "null") else value
            for key in (":sid", ":email", ":name")
        )
        upload = Upload(folder, sid or email or name or folder, name, entries, time=time)
        upload.team = folder if len(people) > 1 else ""
        upload.other_ids = [email] if sid and email else []
        upload.notes = unread_time(stamp) if stamp and not time else {}
        uploads.append(upload)
    return uploads
