"""Lays out feedback.zip, which an LMS takes back in one upload. Each LMS module chooses the names."""

import io
import zipfile
from collections.abc import Iterable

from grader.classroom.record import Submission


def feedback_members(feedback: Iterable[tuple[Submission, str, str]]) -> tuple[dict[str, bytes], list[str]]:
    """Takes each student's feedback as HTML and as text. There are no members if the LMS takes none."""
    members, left_out = {}, []
    for submission, html, text in feedback:
        if name := submission.feedback_name:
            content = (html if name.endswith(".html") else text).encode("utf-8", "replace")
            members[name] = _zipped(content) if name.endswith(".zip") else content
        elif submission.uploads or submission.status == "graded":
            left_out.append(submission.label)
    if not members or not left_out:
        return members, []
    reason = "The LMS has no upload to attach their feedback to, so send these their page from feedback/"
    return members, [f"{reason}: {'; '.join(left_out)}."]


def _zipped(text: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("feedback.txt"), text)
    return buffer.getvalue()
