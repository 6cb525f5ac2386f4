"""Reads who uploaded what, and when, from the names that each LMS gives to its files."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

import yaml

from grader.classroom.archives import MEGABYTE, Entry
from grader.errors import InputError

CANVAS = re.compile(
    r"(?:(?P<anonymous_late>LATE_)?anon_(?P<anonymous>[^\W_]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
BLACKBOARD = re.compile(r"(?P<stem>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
BLACKBOARD_RECEIPT = re.compile(r"^[^:\n]*: *(?P<name>.*?) *\((?P<id>[^()\n]+)\)\s*$", re.MULTILINE)
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<month>[A-Z][a-z]{2})[a-z]* (?P<day>\d+), (?P<year>\d{4}) "
    r"(?P<hour>\d\d?)[_:]?(?P<minute>\d\d)\s(?P<half>[AP])M(?: - (?P<file>.+))?"
)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
GRADESCOPE_METADATA = "submission_metadata.yml"

Items = dict[str, list[Entry]]
"""What is at the top of a download: each name, with the entries at and under it."""


@dataclass
class Upload:
    source: str  # the LMS, or "plain"
    account: str  # what tells one student from another
    name: str
    entries: list[Entry]
    time: datetime | None = None  # with no zone where the LMS gives none
    attachment: int = 0  # Canvas gives no time, but a later file has a higher number
    late: bool = False
    notes: list[str] = field(default_factory=list)


def canvas(items: Items) -> list[Upload]:
    uploads = []
    for match, entries in _claim(items, CANVAS, files_only=True):
        upload = Upload("canvas", match["id"] or match["anonymous"], match["name"] or "", [])
        upload.entries = _under_own_names(entries, match["file"] or match["page"])
        upload.attachment, upload.late = (
            int(match["attachment"] or 0),
            bool(match["late"] or match["anonymous_late"]),
        )
        uploads.append(upload)
    return uploads


def moodle(items: Items) -> list[Upload]:
    return [
        Upload("moodle", match["id"], match["name"], _under_own_names(entries, match["file"]))
        for match, entries in _claim(items, MOODLE)
    ]


def blackboard(items: Items) -> list[Upload]:
    """Titles and usernames can both hold underscores, so the receipts say where one ends."""
    claimed = _claim(items, BLACKBOARD)
    people: dict[str, tuple[str, str]] = {}
    for match, entries in claimed:
        if not match["file"] and entries[0].size <= MEGABYTE:
            receipt = BLACKBOARD_RECEIPT.search(entries[0].read(MEGABYTE).decode("utf-8-sig", "replace"))
            if receipt:
                people[match["stem"]] = receipt["id"], receipt["name"]
    titles = {stem.removesuffix(username) for stem, (username, _) in people.items()}

    uploads = []
    for match, entries in claimed:
        stem, notes = match["stem"], []
        if stem not in people:
            notes = ["There is no receipt, so the username was read from the file's name."]
        title = next((t for t in sorted(titles) if stem.startswith(t)), stem[: stem.rfind("_") + 1])
        username, name = people.get(stem, (stem.removeprefix(title), ""))
        files = _under_own_names(entries, match["file"]) if match["file"] else []
        time = _time(match[0], lambda: datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S"))  # noqa: B023
        uploads.append(Upload("blackboard", username, name, files, time, notes=notes))
    return uploads


def brightspace(items: Items) -> list[Upload]:
    def time_in(match: re.Match[str]) -> datetime:
        hour = int(match["hour"]) % 12 + (12 if match["half"] == "P" else 0)
        month = MONTHS.index(match["month"]) + 1
        return datetime(int(match["year"]), month, int(match["day"]), hour, int(match["minute"]))

    uploads = []
    for match, entries in _claim(items, BRIGHTSPACE):
        files, time = _under_own_names(entries, match["file"]), _time(match[0], lambda: time_in(match))  # noqa: B023
        uploads.append(Upload("brightspace", match["id"], match["name"], files, time))
    if uploads:
        items.pop("index.html", None)
    return uploads


def gradescope(items: Items) -> list[Upload]:
    if GRADESCOPE_METADATA not in items:
        return []
    text = items.pop(GRADESCOPE_METADATA)[0].read(200 * MEGABYTE)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value stays text, so 007 keeps its zeros
    uploads = []
    try:
        for folder, record in yaml.load(re.sub(rb"(?m)^\.\.\.\s*$", b"", text), loader).items():
            files = _under_own_names(items.pop(folder, []), None)
            stamp = re.sub(r"\.\d+", "", record[":created_at"]) if record.get(":created_at") else None
            time = datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S %z") if stamp else None
            for person in record.get(":submitters") or [{}]:
                ids = [person.get(key) for key in (":sid", ":email", ":name")]
                account = next((str(each) for each in ids if each and each not in ("~", "null")), folder)
                uploads.append(Upload("gradescope", account, str(person.get(":name", "")), files, time))
    except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{GRADESCOPE_METADATA} cannot be read: {' '.join(str(error).split())}") from None
    return uploads


def plain(items: Items, main_file: str) -> list[Upload]:
    """Each folder, archive or Python file is a student. What is left in `items` is no one's."""
    uploads = []
    for name, entries in list(items.items()):
        student = re.sub(r"(?i)\.(py|zip|tar\.gz|tgz|tar|rar|7z|ipynb|py\.txt)$", "", name)
        if not _is_file(entries):
            uploads.append(Upload("plain", name, name, _under_own_names(items.pop(name), None)))
        elif student != name and "/" not in name:
            own_name = PurePosixPath(main_file).name if name.lower().endswith(".py") else name
            uploads.append(Upload("plain", student, student, _under_own_names(items.pop(name), own_name)))
    return uploads


def from_an_lms(items: Items) -> list[Upload]:
    """Takes from `items` what it recognises. Canvas is last, since its names are the least distinctive."""
    return [
        upload for read in (gradescope, moodle, blackboard, brightspace, canvas) for upload in read(items)
    ]


def _claim(
    items: Items, pattern: re.Pattern[str], files_only: bool = False
) -> list[tuple[re.Match[str], list[Entry]]]:
    matches = [pattern.fullmatch(name) for name in items if not files_only or _is_file(items[name])]
    return [(match, items.pop(match[0])) for match in matches if match]


def _is_file(entries: list[Entry]) -> bool:
    return all(len(entry.parts) == 1 and (entry.open or entry.problem) for entry in entries)


def _under_own_names(entries: list[Entry], file_name: str | None) -> list[Entry]:
    """Paths as the student had them: a folder's name is dropped, and a file gets its own name back."""
    if _is_file(entries):
        return [entry.moved(file_name or entry.path) for entry in entries]
    return [
        entry.moved(*entry.parts[1:] or entry.parts) for entry in entries if entry.parts[1:] or entry.problem
    ]


def _time(name: str, read: Callable[[], datetime]) -> datetime:
    try:
        return read()
    except ValueError:
        raise InputError(f"The date in the name {name!r} is not a real one.") from None
