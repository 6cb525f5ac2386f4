"""Shows a run, and holds a chat. Answers and prompts go to standard output, the rest to standard error."""

import contextlib
import shutil
import sys
import textwrap
from collections.abc import Callable
from functools import partial

from printing import say, say_styled
from runtime.assistant import Assistant, Outcome
from runtime.store import BadInput

QUIT_WORDS = ("quit", "exit", "/quit", "/exit")
ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


class Display:
    def __init__(self, show_reasoning: bool) -> None:
        self.show_reasoning = show_reasoning
        self._streaming = ""  # the streamed text of the request that is running
        self._streamed = ""  # that of the request before

    def on_event(self, kind: str, text: str) -> None:
        if kind == "text":
            say(text, end="")
            self._streaming += text
        elif kind == "text ends":
            if self._streaming:
                say("")
            self._streamed, self._streaming = self._streaming, ""
        elif kind == "call":
            say_styled(_clipped("calls", text), "cyan")
        elif kind == "result":
            say_styled(_clipped("gets", text), "dim")
        elif kind == "note" or self.show_reasoning:
            say_styled(textwrap.indent(text, "  "), "dim")

    def show(self, outcome: Outcome) -> None:
        if outcome.status == "failed":
            say_styled(outcome.text, "red")
        elif outcome.status == "waiting":
            say_styled(outcome.text, "yellow", sys.stdout)
        elif outcome.text.strip() != self._streamed.strip():
            say(outcome.text)


def _clipped(label: str, text: str) -> str:
    """One line, so that a tool's result cannot pose as a prompt."""
    line, width = f"  {label:<6}{' '.join(text.split())}", shutil.get_terminal_size((160, 0)).columns
    return line if len(line) < width else f"{line[: width - 4]}..."


def chat(assistant: Assistant, session: str) -> Outcome | None:
    """Runs until the user leaves, and returns how the last run ended."""
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):  # Windows has its own line editing
            import readline  # noqa: F401 - importing it gives input() its arrow keys and history

    say_styled("Ctrl-C stops a reply. Type quit to leave.", "dim")
    outcome = _attempt(partial(assistant.resume, session))
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while step := _next_step(assistant, session, outcome):
            try:
                outcome = _attempt(step)
            except BadInput as error:  # another process has the session for a moment, or settled the call
                say_styled(str(error), "red")
                outcome = None
        return outcome
    print()
    return outcome


def _next_step(
    assistant: Assistant, session: str, last: Outcome | None
) -> Callable[[], Outcome | None] | None:
    if last and last.status == "waiting":
        return partial(assistant.settle, session, ask_yes_or_no(last), last.ticket)
    if (line := input("\nyou> ").strip()).lower() in QUIT_WORDS:
        return None
    return partial(assistant.ask, line, session) if line else partial(assistant.resume, session)


def ask_yes_or_no(waiting: Outcome) -> bool:
    question = "Did it happen?" if waiting.outcome_unknown else "Approve?"
    while (word := input(f"{question} [y/n] ").strip().lower()) not in ANSWERS:  # Enter decides nothing
        say_styled("Type y or n. Ctrl-C leaves the call waiting.", "dim")
    return ANSWERS[word]


def _attempt(step: Callable[[], Outcome | None]) -> Outcome | None:
    try:
        return step()
    except KeyboardInterrupt:
        say_styled("\nStopped. Press Enter to go on from here, or ask something else.", "dim")
        return None
