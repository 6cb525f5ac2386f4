"""Turns a download into one submission for each student."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from grader.classroom.formats.archives import list_download, student_limits, with_zips_opened
from grader.classroom.formats.entries import Entry
from grader.classroom.lms import recognise
from grader.classroom.lms.base import Items, Lms, Upload, is_file
from grader.classroom.lms.plain import Plain, student_of
from grader.classroom.lms.roster import Roster
from grader.classroom.reading.gradebook import Gradebook
from grader.classroom.reading.selection import Picker, Selection
from grader.classroom.record import Submission
from grader.errors import InputError

WRAPPER = re.compile(r"(?i)submissions?|abgaben|entregas|students")
MAX_WRAPPERS = 6


def read_download(
    path: Path,
    picker: Picker,
    out: Path,
    gradebook: Gradebook | None = None,
    chosen: Mapping[str, str] | None = None,
) -> tuple[list[Submission], list[str]]:
    """The submissions, and notices about the whole download.

    With a gradebook, those who handed in nothing are there too. `chosen` has the files that a person
    chose for a student, with semicolons between them.
    """
    with contextlib.ExitStack() as stack:
        lms, items = _find_class(path, _top_of(list_download(path, stack, out)), picker)
        by_account: dict[str, list[Upload]] = defaultdict(list)
        for upload in lms.uploads(items, gradebook.roster if gradebook else Roster([])):
            by_account[upload.account].append(upload)
        if not by_account:
            raise InputError(f"{path} holds no submissions: no folder, zip or .py file, and no LMS download.")
        submissions = [_submission(lms, uploads) for uploads in by_account.values()]
        uploads_of = dict(
            zip((tuple(each.uploads) for each in submissions), by_account.values(), strict=True)
        )
        if gradebook:
            submissions = gradebook.enrol(lms, submissions)
        _tell_namesakes_apart(submissions, uploads_of)
        choices = _choices(submissions, chosen or {})
        for each in submissions:
            if each.uploads:
                _select(picker, uploads_of[tuple(each.uploads)], each, choices[each.team or each.student])
    notices = [
        f"{name} {entries[0].problem or 'is not a submission'}, so it was not used."
        for name, entries in items.items()
    ]
    submissions.sort(key=lambda each: (each.student.casefold(), each.student))
    return submissions, notices + lms.notices(submissions)


def _top_of(entries: list[Entry]) -> Items:
    items = defaultdict(list)
    for entry in entries:
        items[entry.parts[0]].append(entry)
    return dict(items)


def _students_in(items: Items) -> set[str]:
    return {name for name, entries in items.items() if student_of(name, entries)}


def _find_class(path: Path, top: Items, picker: Picker) -> tuple[Lms, Items]:
    """The kind of download, and the level at which its students are. It may lie in folders that wrap it."""
    plain, students = Plain(picker.wanted[0]), _students_in(top)
    if students and all(map(picker.belongs_in_a_lab, students)) or {"Makefile", "steps"} <= set(top):
        owner = path.resolve().name if path.is_dir() else path.stem  # it is one student's work
        if path.suffix != ".py":
            return plain, {
                owner: [entry.moved(owner, *entry.parts) for each in top.values() for entry in each]
            }
    found = items = top
    may_be_a_student = path.is_dir()  # a folder's only sub-folder, unlike a zip's
    for _ in range(MAX_WRAPPERS):
        students = {name for name in _students_in(items) if not picker.belongs_in_a_lab(name)}
        if lms := recognise(items, students):
            return lms, items
        if items is not top and any(map(picker.belongs_in_a_lab, items)):
            break
        if students and (not may_be_a_student or len(students) > 2):
            found = items
        wrappers = students if len(students) == 1 else set(filter(WRAPPER.fullmatch, students))
        if len(wrappers) != 1:
            break
        [wrapper] = wrappers
        may_be_a_student &= not WRAPPER.fullmatch(wrapper)
        entries = with_zips_opened(items[wrapper]) if is_file(items[wrapper]) else items[wrapper]
        items = _top_of([entry.moved(*entry.parts[1:]) for entry in entries if entry.parts[1:]])
    return plain, found


def _submission(lms: Lms, uploads: list[Upload]) -> Submission:
    """Sorts `uploads`, so that the last is the latest."""
    uploads.sort(key=lambda upload: (upload.time.timestamp() if upload.time else 0, upload.attachment))
    last = uploads[-1]
    submission = Submission(last.student or last.account, last.name, lms.name, marked_late=last.late)
    submission.time = last.time if all(upload.time for upload in uploads) else None
    submission.team, submission.other_ids = last.team, last.other_ids
    submission.feedback_is_shared = last.feedback_is_shared
    submission.uploads = [upload.item for upload in uploads]
    # Canvas shows feedback under an upload's name, and text opens best as a .py file.
    answerable = [upload for upload in reversed(_latest(uploads)) if upload.feedback_name]
    answerable.sort(key=lambda upload: not upload.item.lower().endswith((".py", ".zip")))
    submission.feedback_name = answerable[0].feedback_name if answerable else ""
    for upload in _latest(uploads):
        for note, action in upload.notes.items():
            submission.add_note(note, action)
    return submission


def _latest(uploads: list[Upload]) -> list[Upload]:
    """Those of the last attempt. Where a time is unknown, that could be any of them."""
    if not all(upload.time for upload in uploads):
        return uploads
    return [upload for upload in uploads if upload.time == uploads[-1].time]


def _select(picker: Picker, uploads: list[Upload], submission: Submission, chosen: list[str]) -> None:
    limits, latest = student_limits(), _latest(uploads)
    if uploads[0].is_one_of_several:
        named = {re.split(r"[/\\]", name)[0].casefold() for name in chosen}
        latest = [upload for upload in uploads if upload.item.casefold() in named] or uploads
        items = {upload.item.casefold() for upload in uploads}
        chosen = [name for name in chosen if name.casefold().rstrip("/\\") not in items]
    layers: dict[int, list[Entry]] = defaultdict(list)
    for upload in reversed(latest):
        layers[upload.attachment] += with_zips_opened(upload.entries, limits)
    earlier = [entry for upload in reversed(uploads) if upload not in latest for entry in upload.entries]
    selection = Selection(picker, list(layers.values()), with_zips_opened(earlier, limits))
    is_unsettled = uploads[0].is_one_of_several and len(latest) > 1 and not chosen
    selection.apply_to(submission, chosen, rivals=submission.uploads if is_unsettled else ())


def _choices(submissions: list[Submission], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The chosen files of each student, or of each team: a choice for one member holds for all."""
    choices: dict[str, list[str]] = defaultdict(list)
    for each in submissions:
        names = (name.strip() for name in chosen.get(each.student, "").split(";"))
        choices[each.team or each.student] += filter(None, names)
    return choices


def _tell_namesakes_apart(
    submissions: list[Submission], uploads_of: dict[tuple[str, ...], list[Upload]]
) -> None:
    counts = Counter(each.student for each in submissions)
    for each in submissions:
        if counts[each.student] > 1:
            each.add_note(f"Two students have the same name or id, {each.student}.")
            each.student += (
                f" ({uploads_of[tuple(each.uploads)][-1].account if each.uploads else each.gradebook_id})"
            )
