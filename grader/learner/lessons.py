"""Lessons and hints, and the count of the hints that have been read."""

import json
import re
from pathlib import Path

from rich.markdown import Markdown

from grader.course import Course, Step
from grader.errors import InputError
from grader.files import write_whole
from grader.terminal import console, program, python, say, say_command

PROGRESS_VERSION = 1
SHELL_BLOCK = re.compile(r"(?ms)^```sh\n.*?^```")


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
        say_command("To fill it in from the answer key:", f"{program()} solve {step.number}")


def _show_markdown(text: str) -> None:
    text = SHELL_BLOCK.sub(lambda block: _for_this_shell(block[0]), text)
    console.print(Markdown(text, code_theme="ansi_dark", hyperlinks=False), width=min(console.width, 100))


def _for_this_shell(block: str) -> str:
    """The commands in a form that works as it is, even if .venv has not been activated."""
    programs = {"agentlab": program(), "python": python()}
    return re.sub(r"(?m)^(agentlab|python)(?= )", lambda word: programs[word[0]], block)


def _hints_seen(path: Path) -> dict[str, int]:
    if not path.exists():
        return {}
    try:
        progress = json.loads(path.read_bytes())
        if progress["format_version"] > PROGRESS_VERSION:
            raise InputError(f"{path} is from a later release of Agent Lab.")
        return {step: max(int(count), 0) for step, count in progress["hints_seen"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        kept = path.replace(path.with_suffix(".damaged"))
        say((f"{path.name} was damaged, so the hints begin again. It is kept as {kept.name}.", "yellow"))
        return {}
