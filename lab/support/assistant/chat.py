"""The chat: questions from the keyboard, and approvals asked for on the spot."""

import contextlib
import sys
from collections.abc import Callable
from functools import partial

from support.assistant.core import Assistant, Outcome
from support.assistant.display import say_styled
from support.assistant.errors import BadInput

QUIT_WORDS = ("quit", "exit", "/quit", "/exit")
ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


def chat(assistant: Assistant, session: str, report: Callable[[Outcome], None]) -> Outcome | None:
    """Runs until the user leaves, and returns how the last run ended."""
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):  # Windows has its own line editing
            import readline  # noqa: F401 - importing it gives input() its arrow keys and history

    say_styled("Ctrl-C stops a reply. Type quit to leave.", "dim")
    outcome = _attempt(partial(assistant.resume, session), report)
    try:
        while True:
            if outcome and outcome.status == "waiting":
                approve = _ask_yes_or_no("Did it happen?" if outcome.outcome_unknown else "Approve?")
                step: Callable[[], Outcome | None] = partial(assistant.settle, session, approve, outcome.text)
            elif (line := input("\nyou> ").strip()).lower() in QUIT_WORDS:
                return outcome
            else:
                step = partial(assistant.ask, line, session) if line else partial(assistant.resume, session)
            try:
                outcome = _attempt(step, report)
            except BadInput as error:  # another process has the session for a moment, or settled the call
                say_styled(str(error), "red")
                outcome = None
    except (EOFError, KeyboardInterrupt):
        print()
        return outcome


def _attempt(step: Callable[[], Outcome | None], report: Callable[[Outcome], None]) -> Outcome | None:
    try:
        outcome = step()
    except KeyboardInterrupt:
        say_styled("\nStopped. Press Enter to go on from here, or ask something else.", "dim")
        return None
    if outcome:
        report(outcome)
    return outcome


def _ask_yes_or_no(question: str) -> bool:
    """There is no default, so that a stray Enter decides nothing."""
    while (word := input(f"{question} [y/n] ").strip().lower()) not in ANSWERS:
        say_styled("Type y or n. Ctrl-C leaves the call waiting.", "dim")
    return ANSWERS[word]
