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

RESULTS = "results.json"
REVIEW_CSV, REVIEW_XLSX = REVIEW_SHEETS = ("review.csv", "review.xlsx")
OUTPUTS = (
    *(RESULTS, *REVIEW_SHEETS, "grades.csv", "gradebook.csv", "changes.csv", "index.html"),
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
        """Puts these in place, and moves every earlier output to history/, unless nothing has changed."""
        placed: list[Path] = []
        try:
            self._draft(outputs)
            self._old.mkdir()
            for name in sorted(set(OUTPUTS) & set(os.listdir(self.path))):
                with self._writing(name):
                    (self.path / name).replace(self._old / name)
            for name in sorted(os.listdir(self._new)):
                with self._writing(name):
                    placed.append((self._new / name).replace(self.path / name))
            if not all(map(self._is_unchanged, filter(Path.is_file, self._old.rglob("*")))):
                self.kept = self._history_folder(max(path.lstat().st_mtime for path in self._old.iterdir()))
            self._old.rename(self.kept or self._new / self._old.name)  # this completes the change
        except BaseException:
            if self._old.exists():
                for path in placed:
                    _remove(path)
                self._undo()
            raise
        finally:
            shutil.rmtree(self._new, ignore_errors=True)

    def _draft(self, outputs: Outputs) -> None:
        _remove(self._new)
        for name, content in outputs:
            with self._writing(name):
                draft = self._new / os.fsdecode(name.encode())  # in UTF-8 like the links, in any locale
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(to_bytes(content))
        if self._times_saved() != self._as_read:
            raise InputError(f"{self.path} was changed during this run. Nothing was written: run it again.")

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
        """These hold people's decisions, so a change to them since they were read must not be lost."""
        paths = (self.path / name for name in (RESULTS, *REVIEW_SHEETS))
        return [path.stat().st_mtime_ns if path.exists() else 0 for path in paths]

    def _history_folder(self, written: float) -> Path:
        (history := self.path / "history").mkdir(exist_ok=True)
        stem = datetime.fromtimestamp(written).strftime("%Y-%m-%d-%H%M%S")
        names = itertools.chain([stem], (f"{stem}-{count}" for count in itertools.count(2)))
        return next(history / name for name in names if not (history / name).exists())

    def _is_unchanged(self, earlier: Path) -> bool:
        current = self.path / earlier.relative_to(self._old)
        return current.is_file() and filecmp.cmp(earlier, current, shallow=False)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
