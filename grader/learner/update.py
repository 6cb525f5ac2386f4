"""`update`: takes a newer handout into a student's lab. Their code stays, and the rest is replaced."""

import ast
import re
import tempfile
import zipfile
import zlib
from itertools import count
from pathlib import Path

import click

from grader.course import Course, Files
from grader.course.definitions import RULE, definitions_in, parse
from grader.course.docstrings import docstrings_in, with_docstrings
from grader.course.source_files import not_source
from grader.course.transplant import changed_names, transplant
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import say

MAX_FILES, MAX_BYTES = 10_000, 200 * 1024 * 1024
# Old files of the engine and the steps would still be imported, so they must go.
REPLACED_WHOLE = re.compile(r"(grader|steps)/(.*\.(py|toml|json|html|css|js|sh|jinja)|.*/(lesson|hints)\.md)")
NEVER_WRITTEN = re.compile(r"(?i)(^|/)(\.git|\.venv|\.agentlab|__MACOSX|__pycache__|\.DS_Store)(/|$)")


def update_lab(course: Course, handout: Path, ask: bool) -> None:
    backups = course.notes_folder / "backups"
    if course.has_key:
        raise InputError("This lab has the answer key, so it is not from a handout. Nothing was changed.")
    members = _read_handout(handout)
    if ask:
        question = f"Update {course.root} from {handout.name}? Your code is kept, and a backup is made."
        click.confirm(question, abort=True)

    own, notes = _own_files(course, members)  # read after the question, in case of a save meanwhile
    wanted = {**own, **{name: content for name, content in members.items() if name not in own}}
    present = {name: (course.root / name).read_bytes() for name in _affected(course, wanted)}
    if ".gitignore" in wanted:  # it may be all that keeps a file with a key out of git
        lines = [*wanted[".gitignore"].splitlines(), *present.get(".gitignore", b"").splitlines()]
        wanted[".gitignore"] += b"".join(
            line + b"\n" for line in dict.fromkeys(lines) if line not in wanted[".gitignore"].splitlines()
        )
    changed = [name for name in {**wanted, **present} if wanted.get(name) != present.get(name)]
    for note in notes:
        say(note)
    if not changed:
        say("Your lab is up to date. Nothing was changed.")
        return

    backup = next(path for number in count(1) if not (path := backups / f"update-{number}").exists())
    for name in present.keys() & {*changed, *own}:
        write_whole(backup / name, present[name])
    for name in changed:  # the student's files come first: after an interruption, the old starter is gone
        if name in wanted:
            write_whole(course.root / name, wanted[name])
        else:
            (course.root / name).unlink()
    say(f"Updated {len(changed)} file{'s' * (len(changed) != 1)}. Your code is kept.")
    say(f"Your files as they were: {backup.relative_to(course.root)}")


def _affected(course: Course, wanted: Files) -> list[str]:
    names = [
        path.relative_to(course.root).as_posix()
        for top in ("grader", "steps")
        for path in (course.root / top).rglob("*")
    ]
    names = [*wanted, *filter(REPLACED_WHOLE.fullmatch, names)]
    return [name for name in dict.fromkeys(names) if (course.root / name).is_file()]


def _read_handout(path: Path) -> Files:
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
    return {name.removeprefix(top): content for name, content in members.items() if name.startswith(top)}


def _own_files(course: Course, members: Files) -> tuple[Files, list[str]]:
    """The student's files as they should be, and a note for each that could not be refreshed."""
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(re.compile(r"steps/[^/]+/step\.toml").fullmatch, members):
            write_whole(Path(folder, name), members[name])
        files = dict.fromkeys([*course.files, *Course(Path(folder)).files])
    own, notes = {}, []
    for file in files:
        if file in members and (course.root / file).is_file():
            mine, old = (course.root / file).read_bytes(), course.starter_path(file)
            own[file] = mine
            try:
                own[file] = refreshed(mine, old.read_bytes() if old.is_file() else b"", members[file])
            except (SyntaxError, InputError):
                cause = (
                    not_source(file, mine) or f"{file} has a syntax error, or lacks a class of the starter."
                )
                notes.append(f"{cause} It was left as it is. Fix it, then update again to get the new rules.")
    return own, notes


def refreshed(mine: bytes, old: bytes, new: bytes) -> bytes:
    """The student's file with the new rules, and the new version of each part that they did not touch."""
    if mine.splitlines() in (old.splitlines(), new.splitlines()):
        return new
    ruled = {
        name
        for starter in (old, new)
        for name, definition in definitions_in(starter).items()
        if RULE.search(definition.docstring)
    }
    rules = {name: text for name, text in docstrings_in(new).items() if name in ruled}
    mine, old = with_docstrings(mine, rules), with_docstrings(old, rules)
    mine = _with_new_introduction(mine, old, new)
    removed = definitions_in(old).keys() - definitions_in(mine).keys()
    touched = {*changed_names(old, mine), *removed}
    merged = transplant(mine, new, [name for name in changed_names(old, new) if name not in touched])
    parse(merged)
    return merged


def _with_new_introduction(mine: bytes, old: bytes, new: bytes) -> bytes:
    """The file's own docstring has the terms that all rules use. If the student changed it, it stays."""
    before, after = (ast.get_docstring(parse(each), clean=False) for each in (old, new))
    if not before or not after:
        return mine
    newline = b"\r\n" if b"\r\n" in mine else b"\n"
    return mine.replace(before.encode().replace(b"\n", newline), after.encode().replace(b"\n", newline), 1)
