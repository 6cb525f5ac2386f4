"""Turns a download into one submission for each student."""

import contextlib
from collections import Counter, defaultdict
from pathlib import Path

from grader.classroom import uploads as formats
from grader.classroom.archives import Entry, list_download, with_zips_opened
from grader.classroom.selection import Picker, Unclear
from grader.classroom.submission import Submission
from grader.classroom.uploads import Items, Upload
from grader.errors import InputError

__all__ = ["Submission", "read_download"]


def read_download(path: Path, picker: Picker, out: Path) -> tuple[list[Submission], list[str]]:
    """The submissions, and a notice for each thing in the download that is no student's."""
    with contextlib.ExitStack() as stack:
        items = _top_of(list_download(path, stack, out))
        uploads, strays = _find_uploads(items, picker, zipped=path.is_file())
        if not uploads:
            raise InputError(f"{path} holds no submissions: no folder, zip or .py file, and no LMS download.")
        by_student = defaultdict(list)
        for upload in uploads:
            by_student[upload.source, upload.account].append(upload)
        submissions = [_submission(attempts, picker) for attempts in by_student.values()]
    _tell_namesakes_apart(submissions, [account for _, account in by_student])
    notices = [
        f"{name} {entries[0].problem or 'is not a submission'}, so it was not used."
        for name, entries in strays.items()
    ]
    return sorted(submissions, key=lambda each: (each.student.casefold(), each.student)), notices


def _top_of(entries: list[Entry]) -> Items:
    items = defaultdict(list)
    for entry in entries:
        items[entry.parts[0]].append(entry)
    return dict(items)


def _find_uploads(items: Items, picker: Picker, zipped: bool) -> tuple[list[Upload], Items]:
    uploads = formats.from_an_lms(items)
    if not uploads and len(items) == 1:  # perhaps a wrapper, as when a whole folder is zipped
        [entries] = items.values()
        if len(entries) == 1:
            entries = with_zips_opened(entries)
        inner = _top_of([entry.moved(*entry.parts[1:]) for entry in entries if entry.parts[1:]])
        if uploads := formats.from_an_lms(inner):
            items = inner
        elif zipped and (found := _find_wrapped(inner, picker)):
            return found
    return uploads + formats.plain(items, picker.main_file), items


def _find_wrapped(inner: Items, picker: Picker) -> tuple[list[Upload], Items] | None:
    if any(picker.belongs_in_a_lab(name) for name in inner):
        return None
    uploads, strays = _find_uploads(inner, picker, zipped=False)
    return (uploads, strays) if uploads else None


def _submission(uploads: list[Upload], picker: Picker) -> Submission:
    uploads.sort(key=lambda upload: (upload.time.timestamp() if upload.time else 0, upload.attachment))
    last = uploads[-1]
    student = last.name if last.source == "brightspace" else last.account
    submission = Submission(student, last.name, last.source, time=last.time, marked_late=last.late)
    submission.uploads = [student]
    latest = [upload for upload in uploads if upload.time == last.time]
    submission.notes = list(dict.fromkeys(note for upload in latest for note in upload.notes))

    layers: dict[int, list[Entry]] = defaultdict(list)
    for upload in reversed(latest):
        layers[upload.attachment] += upload.entries
    try:
        submission.files, notes = picker.pick([with_zips_opened(entries) for entries in layers.values()])
        submission.notes += notes
    except Unclear as unclear:
        submission.status = unclear.status
        submission.notes.append(str(unclear))
        if len(latest) < len(uploads):
            submission.notes.append("That is the latest attempt. There is an earlier one.")
    return submission


def _tell_namesakes_apart(submissions: list[Submission], accounts: list[str]) -> None:
    counts = Counter(submission.student for submission in submissions)
    for submission, account in zip(submissions, accounts, strict=True):
        if counts[submission.student] > 1:
            submission.notes.append(f"Two students have the same name or id, {submission.student}.")
            submission.student += f" ({submission.source if account == submission.student else account})"
