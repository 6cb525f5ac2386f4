"""inputs/ in the output folder: what is needed to reproduce the grades. It can be graded like a download."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.record import Record, Submission
from grader.classroom.stored.output_folder import Outputs
from grader.course import Course
from grader.errors import InputError
from grader.files import safe_names

FORMAT_VERSION = 1
INDEX = "agentlab-submissions.json"
SUBMISSION = TypeAdapter(Submission)
README = """\
This folder has what these grades were made from. To make them again, you need:

- Agent Lab {record.agent_lab_version}, with the checks whose course_version is {record.course_version}
- Python {python}, with the packages in requirements.txt

In the folder that holds results.json, run:

{command}

Slip days count earlier milestones, so make those again first, with the same --out.
"""


def input_files(record: Record, submissions: list[Submission], course_file: bytes | None) -> Outputs:
    """`submissions` are as the download had them, before partners and overrides."""
    index = []
    for folder, submission in _with_folders(submissions):
        index.append(
            SUBMISSION.dump_python(submission, mode="json", exclude={"files"})
            | {"files": list(submission.files)}
        )
        yield from ((f"inputs/{folder}/{file}", content) for file, content in submission.files.items())
    yield f"inputs/{INDEX}", json.dumps({"format_version": FORMAT_VERSION, "submissions": index}, indent=1)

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
    if course_file is not None:
        yield "inputs/course.toml", course_file
        command += ["--course", "inputs/course.toml"]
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


def read_inputs(path: Path, course: Course) -> list[Submission] | None:
    """The submissions that an earlier run kept, or None if `path` is not its folder, nor inputs/ in it."""
    root = next((folder for folder in (path, path / "inputs") if (folder / INDEX).is_file()), None)
    if root is None:
        return None
    try:
        index = json.loads((root / INDEX).read_bytes())
        if index["format_version"] != FORMAT_VERSION:
            raise InputError(f"{root / INDEX} needs a newer Agent Lab.")
        entries = index["submissions"]
        submissions = [SUBMISSION.validate_python({**entry, "files": {}}) for entry in entries]
        for entry, (folder, submission) in zip(entries, _with_folders(submissions), strict=True):
            on_disk = root / os.fsdecode(folder.encode())
            submission.files = {f: (on_disk / f).read_bytes() for f in course.files if f in entry["files"]}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{root / INDEX} is damaged.") from None
    return submissions


def _with_folders(submissions: list[Submission]) -> Iterator[tuple[str, Submission]]:
    names = safe_names([submission.student for submission in submissions])
    return zip((f"submissions/{name}" for name in names), submissions, strict=True)
