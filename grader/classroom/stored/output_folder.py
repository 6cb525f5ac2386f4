"""The folder that a grading writes to. Its files change together or not at all, and none is ever lost.

New files are written to .new/ first. Then the old ones move to .old/, the new ones move into place, and
.old/ becomes a folder of history/. So where .old/ exists, a change was cut short, and it is undone.
"""

import contextlib
import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from grader.errors import InputError
from grader.files import to_bytes

RESULTS, REVIEW = "results.json", "review.csv"
OUTPUTS = (
    *(RESULTS, REVIEW, "grades.csv", "gradebook.csv", "changes.csv", "index.html"),
    *("feedback", "feedback.zip", "similarity", "inputs", "last-good"),
)

Outputs = Iterable[tuple[str, str | bytes]]
"""Each file's path in the folder, and its content."""


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept: Path | None = None  # where the earlier results went
        self._new, self._old = path / ".new", path / ".old"
        self._undo()
        self._as_read = self._times_saved()

    def replace(self, outputs: Outputs) -> None:
        """Moves every earlier output to history/, and puts these in their place."""
        with self._swapped(outputs, OUTPUTS):
            if earlier := list(self._old.iterdir()):
                self.kept = self._history_folder(max(path.lstat().st_mtime for path in earlier))
                self._old.rename(self.kept)
            else:
                self._old.rmdir()

    def amend(self, outputs: Outputs) -> None:
        """Adds to what `replace` has just written. A run that changed nothing leaves no history."""
        with self._swapped(outputs, ()):
            self._old.rename(self._new / self._old.name)
        if self.kept and all(map(self._is_unchanged, filter(Path.is_file, self.kept.rglob("*")))):
            shutil.rmtree(self.kept, ignore_errors=True)
            self.kept = None

    @contextlib.contextmanager
    def _swapped(self, outputs: Outputs, outdated: Iterable[str]) -> Iterator[None]:
        """The change is complete once the caller has moved .old/ away."""
        placed: list[Path] = []
        try:
            _remove(self._new)
            for name, content in outputs:
                with self._writing(name):
                    draft = self._new / os.fsdecode(name.encode())  # in UTF-8 like the links, in any locale
                    draft.parent.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(to_bytes(content))
            if self._times_saved() != self._as_read:
                raise InputError(
                    f"{self.path} was changed during this run. Nothing was written: run it again."
                )
            names = sorted(os.listdir(self._new))
            self._old.mkdir()
            for name in sorted({*names, *outdated} & set(os.listdir(self.path))):
                with self._writing(name):
                    (self.path / name).replace(self._old / name)
            for name in names:
                with self._writing(name):
                    placed.append((self._new / name).replace(self.path / name))
            yield
        except BaseException:
            if self._old.exists():
                for path in placed:
                    _remove(path)
                self._undo()
            raise
        finally:
            shutil.rmtree(self._new, ignore_errors=True)
        self._as_read = self._times_saved()

    def _undo(self) -> None:
        if self._old.is_dir():
            for path in list(self._old.iterdir()):
                _remove(self.path / path.name)
                path.replace(self.path / path.name)
            self._old.rmdir()

    @contextlib.contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "If it is open in another program, close it. " * isinstance(error, PermissionError)
            raise InputError(
                f"{self.path / name} cannot be written: {error.strerror}. {advice}"
                "No results were changed. What was checked is kept for the next run."
            ) from None

    def _times_saved(self) -> list[int]:
        """These two hold people's decisions, so a change to them since they were read must not be lost."""
        paths = (self.path / RESULTS, self.path / REVIEW)
        return [path.stat().st_mtime_ns if path.exists() else 0 for path in paths]

    def _history_folder(self, written: float) -> Path:
        (history := self.path / "history").mkdir(exist_ok=True)
        stem = datetime.fromtimestamp(written).strftime("%Y-%m-%d-%H%M%S")
        names = itertools.chain([stem], (f"{stem}-{count}" for count in itertools.count(2)))
        return next(history / name for name in names if not (history / name).exists())

    def _is_unchanged(self, earlier: Path) -> bool:
        assert self.kept
        current = self.path / earlier.relative_to(self.kept)
        return current.is_file() and filecmp.cmp(earlier, current, shallow=False)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
