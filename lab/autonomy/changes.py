"""Given. What each task changed in a folder, so that it can be shown and taken back.

A file is copied into `watched` before anything may change it. Afterwards, those that did change move to
`changes`. If the process dies in between, the next one does that.
"""

import difflib
import os
import sqlite3
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from autonomy.files import MAX_FILE_BYTES, STATE_FOLDER, UNFINISHED, files_under, inside, write_whole
from printing import visible
from runtime import BadInput

VERSION = 1
MOST_COPIED_BYTES = 200_000_000  # before one command
EVERYTHING = b""  # as a watched path: any file that is not watched is new
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS watched (task, path PRIMARY KEY, stamp, content, mode);
CREATE TABLE IF NOT EXISTS changes (task, path, before, after, mode, PRIMARY KEY (task, path));
PRAGMA user_version = {VERSION};
"""

Content = bytes | str | None  # a file's bytes; or its stamp, if it is too large; or None, if there is no file


class Change(NamedTuple):
    path: str
    before: Content
    after: Content
    mode: int


class Changes:
    def __init__(self, root: Path) -> None:
        self.root, self._path = root, root / STATE_FOLDER / "changes.sqlite3"
        with self._alone():
            self._record_changes()

    @contextmanager
    def watching(self, task: str, file: Path | None = None) -> Iterator[None]:
        """With no `file`, it watches them all."""
        with self._alone():
            self._record_changes()
            with self._database() as database:
                database.executemany("INSERT INTO watched VALUES (?, ?, ?, ?, ?)", self._copies(task, file))
            try:
                yield
            finally:
                self._record_changes()

    def _record_changes(self) -> None:
        with self._database() as database:
            self._settle(database)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Another process would take `watched` for what a dead one left. The lock ends with its owner."""
        with closing(sqlite3.connect(self._path.with_suffix(".lock"), timeout=2)) as lock:
            try:
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.Error:
                raise BadInput(
                    f"Another coding agent is changing {self.root} now. Try again later."
                ) from None
            yield

    def of(self, task: str | None) -> list[Change]:
        with self._database() as database:
            rows = database.execute("SELECT * FROM changes WHERE task = ? ORDER BY path", [task]).fetchall()
        return [Change(os.fsdecode(path), *rest) for _, path, *rest in rows]

    def diff(self, task: str | None) -> str:
        return "\n".join(line for change in self.of(task) for line in _diff_of(change))

    def undo(self) -> Iterator[str]:
        """Takes back the last task, and says what became of each file. It keeps what it replaces."""
        with self._database() as database:
            [task] = database.execute("SELECT task FROM changes ORDER BY rowid DESC").fetchone() or [None]
        if task is None:
            yield "There is no change to take back."
            return
        kept = self._path.parent / f"undo-{uuid.uuid4().hex[:8]}"
        for change in self.of(task):
            yield f"{change.path} {self._undo(change, kept)}"
        with self._database() as database:
            database.execute("DELETE FROM changes WHERE task = ?", [task])
        if kept.exists():
            yield f"The other version of each file is in {kept}."

    def _undo(self, change: Change, kept: Path) -> str:
        path, before, after, mode = change
        if not (file := self._own_file(path)):
            return "was left as it is: it is not in this folder now."
        if isinstance(before, str):
            return "was left as it is: it was too large to keep a copy of."
        if (now := _content_of(file)) == before:
            return "is as it was already."
        copy = kept / file.relative_to(self.root)
        if now != after:
            if before is not None:
                _write(copy, before)
            return "was left as it is: it has been changed since."
        if before is None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            file.replace(copy)
            return "was removed."
        if now is not None:
            _write(copy, file.read_bytes())
        _write(file, before)
        file.chmod(mode)
        return "was put back."

    def _copies(self, task: str, only: Path | None) -> Iterator[tuple[str, bytes, str | None, Content, int]]:
        room = MOST_COPIED_BYTES
        if not only:
            yield task, EVERYTHING, None, None, 0
        for file in [only] if only else files_under(self.root):
            content = _content_of(file) if room > 0 else _stamp_of(file)
            room -= len(content or b"")
            mode = 0 if content is None else stat.S_IMODE(file.stat().st_mode)
            yield task, self._name_of(file), _stamp_of(file), content, mode

    def _settle(self, database: sqlite3.Connection) -> None:
        watched: dict[bytes, Any] = {
            row[1]: row for row in database.execute("SELECT task, path, stamp FROM watched")
        }
        names: Iterable[bytes] = list(watched)
        everything: Any = watched.pop(EVERYTHING, None)
        if everything:
            names = {*watched, *map(self._name_of, files_under(self.root))}
        for name in names:
            task, _, stamp = watched.get(name, everything)
            path = os.fsdecode(name)
            if (everything and _stamp_of(self.root / path) == stamp) or not (file := self._own_file(path)):
                continue
            if not everything:  # a write that was killed leaves its new file behind
                for leftover in file.parent.glob(f".{'[0-9a-f]' * 32}{UNFINISHED}"):
                    leftover.unlink()
            row = database.execute("SELECT content, mode FROM watched WHERE path = ?", [name]).fetchone()
            content, mode = row or (None, 0)
            self._note(database, task, name, content, mode, _content_of(file))
        database.execute("DELETE FROM watched")

    def _note(
        self, database: sqlite3.Connection, task: str, name: bytes, before: Content, mode: int, after: Content
    ) -> None:
        if before == after:
            return
        key = "WHERE task = ? AND path = ?"
        earlier = database.execute(f"SELECT before, after, mode FROM changes {key}", [task, name]).fetchone()
        if earlier and earlier[1] == before:  # otherwise a person has edited it, and undo goes back to that
            before, _, mode = earlier
        database.execute(f"DELETE FROM changes {key}", [task, name])
        if before != after:
            database.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", [task, name, before, after, mode])

    def _own_file(self, path: str) -> Path | None:
        """None if a link has taken its place, or if the record came with a stranger's repository."""
        with suppress(ValueError):
            if inside(self.root, path) == self.root / path:
                return self.root / path
        return None

    def _name_of(self, file: Path) -> bytes:
        return os.fsencode(file.relative_to(self.root).as_posix())

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version not in (0, VERSION):
                    raise BadInput(f"{self._path} has version {version}. This release reads {VERSION}.")
                database.executescript(SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise BadInput(f"Cannot use {self._path}: {error}.") from None


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, data)


def _stamp_of(file: Path) -> str | None:
    """It changes when the file does. None for anything but an ordinary file."""
    try:
        about = file.lstat()
    except OSError:
        return None
    return f"{about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}" if stat.S_ISREG(about.st_mode) else None


def _content_of(file: Path) -> Content:
    stamp = _stamp_of(file)
    can_copy = stamp and file.stat().st_size <= MAX_FILE_BYTES and os.access(file, os.R_OK)
    return file.read_bytes() if can_copy else stamp


def _diff_of(change: Change) -> list[str]:
    path, before, after, _ = change
    old = "/dev/null" if before is None else f"a/{visible(path)}"
    new = "/dev/null" if after is None else f"b/{visible(path)}"
    heading = [f"--- {old}", f"+++ {new}"]
    if isinstance(before, str) or isinstance(after, str) or b"\0" in (before or b"") + (after or b""):
        return [*heading, "[a large or binary file]"]
    lines = difflib.unified_diff(_lines_of(before), _lines_of(after), old, new)
    return [line.rstrip("\r\n") for line in lines] or heading


def _lines_of(content: bytes | None) -> list[str]:
    return [line.decode(errors="replace") for line in (content or b"").splitlines(keepends=True)]
