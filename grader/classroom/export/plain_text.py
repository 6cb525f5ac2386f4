"""Feedback as plain text, for Gradescope and for an LMS that cannot take a page back."""

import textwrap
from collections.abc import Iterator

from grader.checking.outcomes import Breach
from grader.checking.verdict import Cause
from grader.classroom.export.feedback import StepFeedback, blame, make_command
from grader.classroom.export.student_report import StudentReport, SumLine
from grader.terminal import inert

WIDTH = 86


def step_text(step: StepFeedback) -> str:
    paragraphs = [f"{step.summary}.", *map(wrapped, step.notes)]
    paragraphs += ["\n".join(_cause_lines(cause)) for cause in step.verdict.causes]
    return inert("\n\n".join(paragraphs))


def promises_text(promises: dict[str, bool]) -> str:
    states = (f"{name} {'kept' if is_kept else 'BROKEN'}" for name, is_kept in promises.items())
    return f"Promises in the trial: {', '.join(states)}." if promises else ""


def breach_text(breach: Breach) -> str:
    lines = [f"The {breach.promise} promise is broken. {blame(breach)}.", wrapped(breach.story, "  ")]
    if breach.where:
        lines.append(wrapped(f"{breach.where}\n{breach.code}".strip(), "  at        "))
    if breach.command:
        lines.append(f"  See it:   {make_command(breach.command)}")
    return inert("\n".join(lines))


def wrapped(text: str, label: str = "") -> str:
    """Each of the text's lines is wrapped, in a column of its own beside the label."""
    lines = [
        part
        for line in text.split("\n")
        for part in textwrap.wrap(line, WIDTH - len(label), break_on_hyphens=False) or [""]
    ]
    return label + f"\n{' ' * len(label)}".join(lines)


def report_as_comments(name: str, report: StudentReport) -> str:
    """Canvas shows feedback under the name of the student's file, so an editor will open it as Python."""
    paragraphs = [
        wrapped(
            f"Feedback for {name}\n{report.subtitle}\nThis is not your code. Do not save it over your file."
        ),
        report.headline,
        "\n".join(_sum_line_text(line) for line in report.sum_lines),
        *map(wrapped, report.remarks),
        report.row.comment and wrapped(f"Comment from the course staff:\n{report.row.comment}"),
        promises_text(report.row.promises),
        *map(breach_text, report.breaches),
    ]
    for each in report.steps:
        if each.verdict.causes:
            paragraphs += [
                f"--- Step {each.step.number}: {each.step.title} ".ljust(WIDTH, "-"),
                step_text(each),
            ]
    lines = inert("\n\n".join(filter(None, [*paragraphs, wrapped(report.footnote)]))).splitlines()
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _sum_line_text(line: SumLine) -> str:
    label = f"{line.label} ({line.step.summary.lower()})" if line.step else line.label
    return f"{'-' * 12}\n" * line.is_sum + wrapped(label, f"{line.points:>12}  ")


def _cause_lines(cause: Cause) -> Iterator[str]:
    yield wrapped(cause.heading)
    yield wrapped(cause.failure.message, "  ")
    yield from (wrapped(text, f"  {label:<9} ") for label, text in cause.details)
    yield from (wrapped(note, "  ") for note in cause.notes)
    if cause.command:
        yield f"  See it:   {make_command(cause.command)}"
