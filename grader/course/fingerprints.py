"""A digest of each file as the course gave it. With it, `update` can tell which files the learner changed."""

import hashlib
import json

from grader.course.layout import Course, Files
from grader.errors import InputError

FINGERPRINTS = "steps/fingerprints.json"
EARLIER_RELEASES = "steps/scaffold/earlier-releases.txt"
FORMAT_VERSION = 1


def fingerprint(name: str, content: bytes) -> str:
    """Line ends do not count, since git changes them on Windows."""
    return hashlib.sha256(b"\n".join([name.encode(), *content.splitlines()])).hexdigest()[:12]


def fingerprints_of(members: Files) -> dict[str, str]:
    return {name: fingerprint(name, content) for name, content in members.items()}


def fingerprints_file(fingerprints: dict[str, str]) -> bytes:
    fields = {"format_version": FORMAT_VERSION, "files": fingerprints}
    return json.dumps(fields, indent=0, sort_keys=True).encode() + b"\n"


def read_fingerprints(course: Course) -> dict[str, str] | None:
    """None in a lab of release 1.0 or 2.0."""
    if (content := course.read(FINGERPRINTS)) is None:
        return None
    try:
        fields = json.loads(content)
        if fields["format_version"] != FORMAT_VERSION:
            raise InputError(f"{FINGERPRINTS} is from a later release of Agent Lab.")
        return dict(fields["files"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{FINGERPRINTS} is damaged. Copy it from the handout that you had last.") from None
