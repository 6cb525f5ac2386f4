"""inputs/ in the output folder: what is needed to reproduce the grades. It can be graded like a download."""

import contextlib
import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from grader.classroom.record import Record, Submission
from grader.classroom.stored import migrations
from grader.classroom.stored.output_folder import Outputs
from grader.errors import InputError
from grader.files import safe_names

INDEX, COURSE_COPY = "agentlab-submissions.json", "course.toml"
SUBMISSION = TypeAdapter(Submission)
README = """\
This folder has what these grades were made from. To make them again, you need:

- Agent Lab {record.agent_lab_version}, with the checks whose course_version is {record.course_version}
- Python {python}, with the packages in requirements.txt

In the folder that holds results.json, run:

{command}

Slip days count earlier milestones, so make those again first, with the same --out.
"""


@dataclass(frozen=True)
class Given:
    """The options that hold for each regrade. Each field has its option's name."""

    course: Path | None = None
    seed: str | None = None
    gradebook: Path | None = None
    column: str | None = None
    out_of: float | None = None
    earlier: tuple[Path, ...] = ()

    def values(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, ())}

    def files(self) -> dict[str, Path]:
        """Those of which inputs/ keeps a copy, by the copy's name."""
        files = {COURSE_COPY: self.course, self._gradebook_copy(): self.gradebook}
        return {name: path for name, path in files.items() if path}

    def as_stored(self) -> "Given":
        return replace(
            self,
            course=self.course and Path(COURSE_COPY),
            gradebook=self.gradebook and Path(self._gradebook_copy()),
            earlier=tuple(path.resolve() for path in self.earlier),
        )

    def reminder(self) -> str:
        """For options that the instructor did not type this time."""
        options = ", ".join(f"--{name.replace('_', '-')}" for name in self.values())
        return options and (
            f"Kept from an earlier run: {options}. Give one again to replace it, as you must after editing "
            "its file. To withdraw one, use --forget."
        )

    def _gradebook_copy(self) -> str:
        return "gradebook.xlsx" if self.gradebook and self.gradebook.suffix == ".xlsx" else "gradebook.csv"


GIVEN = TypeAdapter(Given)


def input_files(
    record: Record, submissions: list[Submission], given: Given, copies: dict[str, bytes]
) -> Outputs:
    """`submissions` are as the download had them, before partners and overrides."""
    index = []
    for folder, submission in _with_folders(submissions):
        index.append(
            SUBMISSION.dump_python(submission, mode="json", exclude={"files", "unsettled"})
            | {"files": list(submission.files)}
        )
        yield from ((f"inputs/{folder}/{file}", content) for file, content in submission.files.items())
    stored = GIVEN.dump_python(given.as_stored(), mode="json")
    fields = {"format_version": migrations.INPUTS.version, "given": stored, "submissions": index}
    yield f"inputs/{INDEX}", json.dumps(fields, indent=1)
    yield from ((f"inputs/{name}", content) for name, content in copies.items())

    command = [
        "agentlab",
        "grade",
        "inputs",
        "--review",
        "review.csv",
        f"--seed={record.seed}",
        "--out",
        "again",
    ]
    if given.course:
        command += ["--course", f"inputs/{COURSE_COPY}"]
    if record.milestone:
        command += ["--milestone", record.milestone]
    packages = {
        name: version for name, version in record.versions.items() if name not in ("python", "agent-lab")
    }
    yield "inputs/requirements.txt", "".join(f"{name}=={version}\n" for name, version in packages.items())
    yield (
        "inputs/README.txt",
        README.format(record=record, python=record.versions["python"], command=shlex.join(command)),
    )


def read_given(out: Path) -> Given:
    """What the last run into this folder was given."""
    root = out / "inputs"
    if not (root / INDEX).is_file():
        return Given()
    with _index_in(root) as index:
        given = GIVEN.validate_python(index["given"])
    course, gradebook = (path and root / path for path in (given.course, given.gradebook))
    return replace(given, course=course if course and course.is_file() else None, gradebook=gradebook)


def read_inputs(path: Path) -> list[Submission] | None:
    """The submissions that an earlier run kept, or None if `path` is not its folder, nor inputs/ in it."""
    root = next((folder for folder in (path, path / "inputs") if (folder / INDEX).is_file()), None)
    if root is None:
        return None
    with _index_in(root) as index:
        entries = index["submissions"]
        submissions = [SUBMISSION.validate_python({**entry, "files": {}}) for entry in entries]
        for entry, (folder, submission) in zip(entries, _with_folders(submissions), strict=True):
            on_disk = root / os.fsdecode(folder.encode())
            for file in entry["files"]:
                if not (on_disk / file).resolve().is_relative_to(on_disk.resolve()) or ".." in file:
                    raise ValueError(file)
                submission.files[file] = (on_disk / file).read_bytes()
    return submissions


@contextlib.contextmanager
def _index_in(root: Path) -> Iterator[dict[str, Any]]:
    try:
        yield migrations.INPUTS.up_to_date(json.loads((root / INDEX).read_bytes()), root / INDEX)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{root / INDEX} is damaged. Remove it, and give the download and each option again."
        ) from None


def _with_folders(submissions: list[Submission]) -> Iterator[tuple[str, Submission]]:
    names = safe_names([submission.student for submission in submissions])
    return zip((f"submissions/{name}" for name in names), submissions, strict=True)
