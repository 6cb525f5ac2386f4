"""Stores a record as results.json, and reads it back. docs/results.schema.json describes the file."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from grader.checking.outcomes import StepResult
from grader.classroom.record import Record, Row
from grader.classroom.stored import migrations
from grader.errors import InputError

RECORD, ROW = TypeAdapter(Record), TypeAdapter(Row)
# A student's keys in the file, and the fields that they hold.
SUBMISSION_KEYS = {
    **{key: key for key in ("student", "name", "source", "status", "marked_late")},
    **{key: key for key in ("section", "other_ids", "team", "uploads", "version", "notes")},
    "submitted_at": "time",
}
RENAMED_KEYS = {"feedback": "page", "files": "digests"}


def results_json(record: Record) -> str:
    """Each student is on one line, so that grep finds all about them."""
    summary = {
        "format_version": migrations.RESULTS.version,
        **RECORD.dump_python(record, mode="json", exclude={"rows"}),
    }
    members = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in summary.items()]
    students = ",\n".join(f"  {json.dumps(_student(row))}" for row in record.rows)
    return "{\n" + ",\n".join([*members, f' "students": [\n{students}\n ]']) + "\n}\n"


def read_record(path: Path) -> Record:
    """The files' contents are not stored, so each submission's `files` is empty."""
    try:
        fields = migrations.RESULTS.up_to_date(json.loads(path.read_bytes()), path)
        return RECORD.validate_python({**fields, "rows": [_row(each) for each in fields["students"]]})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is damaged, or is not Agent Lab's ({cause}).") from None


def _student(row: Row) -> dict[str, Any]:
    exclude: dict[str, Any] = {"submission": {"files", "unsettled"}, "results": True, "points": True}
    fields = ROW.dump_python(row, mode="json", exclude=exclude)
    submission = fields.pop("submission")
    return {
        **{key: submission[name] for key, name in SUBMISSION_KEYS.items()},
        **{key: fields.pop(name) for key, name in RENAMED_KEYS.items()},
        **fields,
        "promises": row.promises,
        "steps": [{"points": row.points[result.number], **result.to_json()} for result in row.results],
    }


def _row(student: dict[str, Any]) -> Row:
    return ROW.validate_python(
        {
            **student,
            **{name: student[key] for key, name in RENAMED_KEYS.items()},
            "submission": {name: student[key] for key, name in SUBMISSION_KEYS.items() if key in student},
            "results": [StepResult.from_json(step) for step in student["steps"]],
            "points": {step["number"]: step["points"] for step in student["steps"]},
        }
    )
