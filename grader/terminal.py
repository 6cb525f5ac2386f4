"""The console, and the one way that users' text reaches it."""

import codecs
import io
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which

from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderResult
from rich.text import Text

IN_BROWSER = sys.platform == "emscripten"
# Control characters, the characters that reorder text, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ASCII_FORMS = {"✓": "+", "✗": "x", "·": "-", "█": "#", "░": ".", "…": "...", "•": "*", "▌": "|"}


def inert(text: str) -> str:
    """Text that cannot move a cursor or change a colour."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _nearest_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return ASCII_FORMS.get(character) or character.encode("unicode_escape").decode(), error.start + 1


def survive_any_encoding() -> None:
    codecs.register_error("nearest_ascii", _nearest_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="nearest_ascii")


MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "dim")}

console = Console(markup=False, highlight=False, emoji=False)
error_console = Console(markup=False, highlight=False, emoji=False, stderr=True)


@dataclass(frozen=True)
class Paragraph:
    """Text that wraps in its own column. It is printed as an object, so that the site can lay it out too."""

    text: Text
    indent: int = 0
    label: Text = field(default_factory=Text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        opening = Text.assemble(" " * self.indent, self.label)
        for part in self.text.wrap(console, max(console.width - len(opening), 20)):
            line = Text.assemble(opening, part)
            line.rstrip()
            yield line
            opening = Text(" " * len(opening))


@dataclass(frozen=True)
class Command:
    """Never wrapped, so that it can be copied. On the site it is a button."""

    label: str
    command: str
    indent: int = 0

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text.assemble(" " * self.indent, (f"{self.label} ", "dim"), (self.command, "cyan"))


@dataclass(frozen=True)
class Progress:
    """How a step stands. A terminal shows nothing for it, and the site marks the step."""

    step: int
    passed: int
    checks: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return ()


@dataclass(frozen=True)
class Marks:
    """Things that pass, fail or were not run (None). On the site, each is a button for `command NAME`."""

    label: str
    passes: dict[str, bool | None]
    command: str
    label_width: int
    name_width: int
    indent: int = 0

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        cells = [
            Text(f"{MARKS[passes][0]} {name} ".ljust(self.name_width), MARKS[passes][1])
            for name, passes in self.passes.items()
        ]
        columns = max((min(console.width, 100) - self.indent - self.label_width) // self.name_width, 1)
        for start in range(0, len(cells), columns):
            label = ("" if start else self.label[: self.label_width - 1]).ljust(self.label_width)
            yield Paragraph(Text.assemble((label, "bold"), *cells[start : start + columns]), self.indent)


def show(block: ConsoleRenderable) -> None:
    console.print(block, soft_wrap=True)


def say(*parts: str | tuple[str, str], indent: int = 0) -> None:
    """Print a paragraph, wrapped under its indent. A part is text, or (text, style)."""
    text = Text.assemble(*(inert(p) if isinstance(p, str) else (inert(p[0]), p[1]) for p in parts))
    show(Paragraph(text, indent))


def say_labelled(
    label: tuple[str, str], text: str, indent: int = 0, width: int = 10, style: str = ""
) -> None:
    """Print a label, and beside it text that wraps in its own column."""
    show(labelled(label, text, indent, width, style))


def labelled(
    label: tuple[str, str], text: str, indent: int = 0, width: int = 10, style: str = ""
) -> Paragraph:
    return Paragraph(Text(inert(text), style), indent, Text(f"{inert(label[0])} ".ljust(width), label[1]))


def say_command(label: str, command: str, indent: int = 0) -> None:
    show(Command(label, inert(command), indent))


def note_progress(step: int, passed: int, checks: int) -> None:
    show(Progress(step, passed, checks))


def bar(share: float, width: int = 10) -> tuple[str, str]:
    filled = int(share * width)
    return "█" * filled + "░" * (
        width - filled
    ), "green" if filled == width else "yellow" if filled else "dim"


def program() -> str:
    """How to start agentlab from the user's shell, where .venv may not be on the PATH."""
    if IN_BROWSER:  # it has no shell
        return "agentlab"
    return _command_for("agentlab") or f"{python()} -m grader"


def python() -> str:
    """The same, for the Python that has the lab's packages."""
    return _command_for("python") or _as_typed(Path(sys.executable))


def _command_for(name: str) -> str | None:
    folder = Path(sys.executable).parent
    on_path = which(name)
    if on_path and (name == "agentlab" or Path(on_path).parent == folder):
        # `uv run` sets the PATH for one command only.
        return f"uv run {name}" if "UV_RUN_RECURSION_DEPTH" in os.environ else name
    return _as_typed(folder / name) if which(name, path=folder) else None


def _as_typed(path: Path) -> str:
    """A path in the lab's own .venv is given from here, so that it is short and has no spaces."""
    is_near = any(path.is_relative_to(folder / ".venv") for folder in (Path.cwd(), *Path.cwd().parents))
    text = os.path.relpath(path) if is_near else str(path)
    return text if sys.platform == "win32" else shlex.quote(text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
