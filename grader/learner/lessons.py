"""Lessons and hints, and the memory of which hints have been read."""

import json
from pathlib import Path

from rich.markdown import Markdown

from grader.course import Course, Step
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import console, program, say, say_command

PROGRESS_VERSION = 1


def show_lesson(step: Step) -> None:
    _show_markdown(step.lesson())


def show_next_hint(course: Course, step: Step) -> None:
    path = course.notes_folder / "progress.json"
    seen, hints = _hints_seen(path), step.hints()
    count = seen.get(str(step.number), 0)
    if count >= len(hints):
        say(f"You have seen all of step {step.number}'s hints. Here they are again.")
        _show_markdown("\n\n".join(hints))
    else:
        say((f"Step {step.number}, hint {count + 1} of {len(hints)}", "bold"))
        _show_markdown(hints[count])
        progress = {"format_version": PROGRESS_VERSION, "hints_seen": {**seen, str(step.number): count + 1}}
        write_whole(path, json.dumps(progress) + "\n")
    if count + 1 >= len(hints) and course.has_key:
        say()
        say_command("To move on without it:", f"{program()} solve {step.number}")


def _show_markdown(text: str) -> None:
    console.print(Markdown(text, code_theme="ansi_dark", hyperlinks=False), width=min(console.width, 100))


def _hints_seen(path: Path) -> dict[str, int]:
    if not path.exists():
        return {}
    try:
        progress = json.loads(path.read_bytes())
        if progress["format_version"] != PROGRESS_VERSION:
            raise InputError(f"{path} is from a later release of Agent Lab.")
        return {step: max(int(count), 0) for step, count in progress["hints_seen"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged. It only counts the hints that you have seen: delete it."
        ) from None
