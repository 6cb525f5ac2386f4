"""A drill on the disk: the files to work on, and what is needed to replay it."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from grader.api.commands import Files, InputError, digests, program, read_text, write_whole

NOTES = "drill.json"
FORMAT_VERSION = 1


@dataclass
class Drill:
    seed: str
    symptom: str
    steps: list[int]  # that must pass again
    step: int
    check: str
    recipe: list[str] | None
    hints: list[str]  # encoded, so that a look at the file spoils nothing
    digests: dict[str, str]  # of each file, as it was written or as it was when the bug was fixed
    hints_given: int = 0

    def hint(self, number: int) -> str:
        return base64.b64decode(self.hints[number]).decode()

    def files_in(self, folder: Path) -> Files:
        paths = {file: path_in(folder, file) for file in self.digests}
        return {file: path.read_bytes() for file, path in paths.items() if path.is_file()}

    def save(self, folder: Path) -> None:
        write_whole(folder / NOTES, json.dumps({"format_version": FORMAT_VERSION, **vars(self)}, indent=1))


def hidden(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def path_in(folder: Path, file: str) -> Path:
    return folder / file.removeprefix("lab/")


def read_drill(folder: Path) -> Drill:
    path = folder / NOTES
    if not path.is_file():
        raise InputError(f"There is no drill in {folder}. Make one with: {program()} drill")
    try:
        fields = json.loads(read_text(path))
        if fields["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path}: this release reads format_version {FORMAT_VERSION}.")
        return TypeAdapter(Drill).validate_python(fields)
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. Make a new drill in another folder.") from None


def require_no_work_in(folder: Path, files: Files) -> None:
    """A new drill replaces only one that is untouched or fixed."""
    known = read_drill(folder).digests if (folder / NOTES).is_file() else {}
    for file in files:
        path = path_in(folder, file)
        if path.exists() and digests({file: path.read_bytes()})[file] != known.get(file):
            raise InputError(
                f"{path} has work of yours, which a new drill would replace. Choose another --out."
            )
