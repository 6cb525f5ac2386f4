"""Shows what happened in a scenario, event by event."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult

from grader.sandbox.observation import Observation
from grader.terminal import labelled, show

LINE_CHARS = 700
MAX_EVENTS = 250
# A driver may record any kind of event. These have a colour, and the rest are dim.
STYLES = {
    "cyan": ("customer", "sent"),
    "magenta": ("reply", "reasoning"),
    "green": ("tool", "answer", "returned"),
    "yellow": ("wait", "denied", "refused", "cut", "stopped", "ended", "paid", "cancelled", "person"),
    "red": ("failure", "server", "prompt", "raised", "leak", "died", "hung"),
}


@dataclass(frozen=True)
class Conversation:
    """A terminal lists the events, and the site draws them as a timeline."""

    observation: Observation
    show_reasoning: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        seen = self.observation
        events = [event for event in seen.events if self.show_reasoning or event["kind"] != "reasoning"]
        width = min(max([8, *(len(event["kind"]) for event in events)]), 20) + 2
        if seen.output.strip():  # first, so that it cannot push the conversation off the screen
            yield labelled(("printed", "dim"), seen.output.strip(), width=width)
        for event in events[:MAX_EVENTS]:
            style = next((style for style, kinds in STYLES.items() if event["kind"] in kinds), "dim")
            text = "\n".join(map(_clipped, event["text"].splitlines()))
            yield labelled((event["kind"][:20], style), text, width=width)
        if len(events) > MAX_EVENTS:
            yield labelled(("", "dim"), f"[{len(events) - MAX_EVENTS} more events]", width=width)

        if fault := seen.stopped or seen.raised:
            told = any(event["text"] == fault.message for event in events[:MAX_EVENTS])
            lines = [] if told else [f"{fault.type}: {fault.message}" if fault.type else fault.message]
            lines += ["at {}:{} in {}".format(*fault.where)] if fault.where else []
            yield labelled(("raised" if fault.type else "stopped", "red"), "\n".join(lines), width=width)


def show_conversation(observation: Observation, show_reasoning: bool) -> None:
    show(Conversation(observation, show_reasoning))


def _clipped(line: str) -> str:
    if len(line) <= LINE_CHARS:
        return line
    head, tail = line[: LINE_CHARS // 2], line[-100:]
    return f"{head} [... {len(line) - len(head) - len(tail)} characters not shown ...] {tail}"
