"""Feedback as plain text, for Gradescope and for an LMS that cannot take a page back."""

import textwrap
from collections.abc import Iterator

from grader.checking.verdict import Cause
from grader.classroom.export.feedback import StepFeedback, make_command
from grader.classroom.export.student_report import Entry, StudentReport
from grader.terminal import inert

WIDTH = 86


def step_text(step: StepFeedback) -> str:
    paragraphs = [f"{step.summary}.", *map(wrapped, step.notes)]
    paragraphs += ["\n".join(_cause_lines(cause)) for cause in step.verdict.causes]
    return inert("\n\n".join(paragraphs))


def wrapped(text: str, label: str = "") -> str:
    """Each of the text's lines is wrapped, in a column of its own beside the label."""
    lines = [
        part
        for line in text.split("\n")
        for part in textwrap.wrap(line, WIDTH - len(label), break_on_hyphens=False) or [""]
    ]
    return label + f"\n{' ' * len(label)}".join(lines)


def sheet_as_comments(name: str, sheet: StudentReport) -> str:
    """Canvas shows feedback under the name of the student's file, so an editor will open it as Python."""
    paragraphs = [
        wrapped(
            f"Feedback for {name}\n{sheet.subtitle}\nThis is not your code. Do not save it over your file."
        ),
        sheet.headline,
        "\n".join(_entry_text(entry) for entry in sheet.entries),
        *map(wrapped, sheet.remarks),
        sheet.row.comment and wrapped(f"Comment from the course staff:\n{sheet.row.comment}"),
    ]
    for each in sheet.steps:
        if each.verdict.causes:
            paragraphs += [
                f"--- Step {each.step.number}: {each.step.title} ".ljust(WIDTH, "-"),
                step_text(each),
            ]
    lines = inert("\n\n".join(filter(None, [*paragraphs, wrapped(sheet.footnote)]))).splitlines()
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _entry_text(entry: Entry) -> str:
    label = f"{entry.label} ({entry.step.summary.lower()})" if entry.step else entry.label
    return f"{'-' * 12}\n" * entry.is_sum + wrapped(label, f"{entry.points:>12}  ")


def _cause_lines(cause: Cause) -> Iterator[str]:
    yield wrapped(cause.heading)
    yield wrapped(cause.failure.message, "  ")
    yield from (wrapped(text, f"  {label:<9} ") for label, text in cause.details)
    yield from (wrapped(note, "  ") for note in cause.notes)
    if command := make_command(cause):
        yield f"  See it:   {command}"
