"""`update`: takes a newer course into a lab. Any file that the learner changed is theirs."""

import re
import tempfile
import zipfile
import zlib
from itertools import count
from pathlib import Path

from grader.course import Course, Files
from grader.course.contents import matching
from grader.course.fingerprints import (
    EARLIER_RELEASES,
    FINGERPRINTS,
    fingerprint,
    fingerprints_file,
    fingerprints_of,
    read_fingerprints,
)
from grader.course.source_files import not_source
from grader.errors import InputError
from grader.files import write_whole
from grader.learner.merge import answers_in, merged
from grader.terminal import say

MAX_FILES, MAX_BYTES = 10_000, 200 * 1024 * 1024
NEVER_WRITTEN = re.compile(r"(?i)(^|/)(\.git|\.venv|\.agentlab|__MACOSX|__pycache__|\.DS_Store)(/|$)")
# An earlier release made these anew for each handout, so no list has their fingerprints.
MADE_FOR_A_HANDOUT = re.compile(
    r"README\.md|grader/.*|steps/(course\.toml|syllabus\.json|starter/.*|\d[^/]*/(step\.toml|test_.*\.py))"
)


def update_lab(course: Course, new: Files) -> None:
    new = {name: content for name, content in new.items() if name != FINGERPRINTS}
    given = read_fingerprints(course) or _earlier_fingerprints(course, new)
    present = {name: content for name in {*new, *given} if (content := course.read(name)) is not None}
    work, notes = _merged_work(course, new)
    if ".gitignore" in new and ".gitignore" in present:  # it may be all that keeps a secret out of git
        work[".gitignore"] = _with_lines_of(present[".gitignore"], new[".gitignore"])

    theirs = {name for name in present if fingerprint(name, present[name]) != given.get(name)}
    wanted = work | {name: content for name, content in new.items() if name not in {*work, *theirs}}
    unwanted = sorted(present.keys() - new.keys() - theirs)  # an old module would still be imported
    fingerprints = fingerprints_of(new)
    for name in sorted(theirs & new.keys() - work.keys()):
        if fingerprints[name] != fingerprint(name, present[name]):
            write_whole(course.notes_folder / "new" / name, new[name])
            notes.append(f"You changed {name}, so it is kept. The course's version is .agentlab/new/{name}.")
            fingerprints[name] = given.get(name, "")  # if they undo their change, the file is renewed
    wanted[FINGERPRINTS] = fingerprints_file(fingerprints)

    changed = {name: content for name, content in wanted.items() if content != course.read(name)}
    if changed.keys() - {FINGERPRINTS} or unwanted:
        backup = _back_up(course, {name: present[name] for name in [*changed, *unwanted] if name in present})
        number = len(changed.keys() - {FINGERPRINTS}) + len(unwanted)
        notes.append(f"Updated {number} file{'s' * (number != 1)}. Your files as they were: {backup}")
    for name in unwanted:
        (course.root / name).unlink()
    for name, content in changed.items():  # the work is first and the fingerprints last, so it can run again
        write_whole(course.root / name, content)
    if "requirements.lock" in changed:
        notes.append("The packages have changed. make and uv install them. With pip, run its install again.")
    for note in notes or ["Your lab is up to date. Nothing was changed."]:
        say(note)


def read_handout(path: Path) -> Files:
    """The zip's files, without a folder that wraps them all."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = [each for each in archive.infolist() if not each.is_dir()]
            files = [each for each in files if not NEVER_WRITTEN.search(each.filename)]
            if len(files) > MAX_FILES or sum(each.file_size for each in files) > MAX_BYTES:
                raise InputError(f"{path} is past the limit of {MAX_FILES:,} files or {MAX_BYTES >> 20} MB.")
            if any(each.compress_type > zipfile.ZIP_DEFLATED for each in files):
                raise zipfile.BadZipFile  # zipfile has no limit on what the other methods unpack
            members = {each.filename: archive.open(each).read(each.file_size + 1) for each in files}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InputError(f"{path} is not an ordinary zip, or is damaged. Download it again.") from None
    if outside := [name for name in members if re.search(r"^/|[\\:]|(^|/)\.\.?(/|$)", name)]:
        raise InputError(f"{path} holds {outside[0]}, which points outside the lab. Nothing was changed.")
    tops = {match[1] for name in members if (match := re.fullmatch(r"([^/]+/|)steps/[^/]+/step\.toml", name))}
    if len(tops) != 1 or f"{min(tops)}Makefile" not in members:
        raise InputError(f"{path} is not a handout of this lab. Nothing was changed.")
    [top] = tops
    if top + FINGERPRINTS not in members:
        raise InputError(f"{path} is a handout of an earlier release. Ask your instructor for a new one.")
    return {name.removeprefix(top): content for name, content in members.items() if name.startswith(top)}


def _earlier_fingerprints(course: Course, new: Files) -> dict[str, str]:
    """Of the files that are still as release 1.0 or 2.0 gave them."""
    released = set(new.get(EARLIER_RELEASES, b"").decode().split())
    folders = {name.partition("/")[0] for name in new if "/" in name}
    names = matching(course.root, [f"{folder}/**/*" for folder in folders]) | new.keys()
    present = fingerprints_of({name: content for name in names if (content := course.read(name)) is not None})
    return {
        name: each
        for name, each in present.items()
        if each in released or (course.is_handout and MADE_FOR_A_HANDOUT.fullmatch(name))
    }


def _merged_work(course: Course, new: Files) -> tuple[Files, list[str]]:
    """The files that the learner writes, as they should be. If one cannot be merged, nothing is updated."""
    work, notes = {}, []
    for file, starter in _starter_names(new).items():
        if (mine := course.read(file)) is None:
            continue
        old = course.read(starter) or b""
        try:
            work[file] = merged(mine, old, new[file])
        except (InputError, SyntaxError) as error:
            cause = not_source(file, mine) or f"{file} cannot take its corrections. {error}"
            raise InputError(f"{cause} Nothing was changed. Fix that, then update again.") from None
        if answers := answers_in(new[file], old):
            notes.append(
                f"{starter} now has code for {', '.join(answers)}. Copy it to {file} if you want it."
            )
    return work, notes


def _starter_names(new: Files) -> dict[str, str]:
    """Each file that a learner writes in the new course, with its starter."""
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(re.compile(r"steps/.*(step|course)\.toml|.*/__init__\.py").fullmatch, new):
            write_whole(Path(folder, name), new[name])
        course = Course(Path(folder))
        return {file: course.name_of(course.starter_path(file)) for file in course.files if file in new}


def _with_lines_of(mine: bytes, new: bytes) -> bytes:
    """Theirs come last, since a later line of .gitignore wins."""
    return b"".join(line + b"\n" for line in new.splitlines() if line not in mine.splitlines()) + mine


def _back_up(course: Course, files: Files) -> str:
    folders = (course.notes_folder / "backups" / f"update-{number}" for number in count(1))
    folder = next(each for each in folders if not each.exists())
    for name, content in files.items():
        write_whole(folder / name, content)
    return course.name_of(folder)
