"""Shows what happened in a scenario, event by event."""

from grader.sandbox.observation import Observation
from grader.terminal import say_labelled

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


def show_conversation(observation: Observation, show_reasoning: bool) -> None:
    events = [event for event in observation.events if show_reasoning or event["kind"] != "reasoning"]
    width = min(max([8, *(len(event["kind"]) for event in events)]), 20) + 2
    if observation.output.strip():  # first, so that it cannot push the conversation off the screen
        say_labelled(("printed", "dim"), observation.output.strip(), width=width)
    for event in events[:MAX_EVENTS]:
        style = next((style for style, kinds in STYLES.items() if event["kind"] in kinds), "dim")
        text = "\n".join(map(_clipped, event["text"].splitlines()))
        say_labelled((event["kind"][:20], style), text, width=width)
    if len(events) > MAX_EVENTS:
        say_labelled(("", "dim"), f"[{len(events) - MAX_EVENTS} more events]", width=width)

    if fault := observation.stopped or observation.raised:
        told = any(event["text"] == fault.message for event in events[:MAX_EVENTS])
        lines = [] if told else [f"{fault.type}: {fault.message}" if fault.type else fault.message]
        lines += ["at {}:{} in {}".format(*fault.where)] if fault.where else []
        say_labelled(("raised" if fault.type else "stopped", "red"), "\n".join(lines), width=width)


def _clipped(line: str) -> str:
    if len(line) <= LINE_CHARS:
        return line
    head, tail = line[: LINE_CHARS // 2], line[-100:]
    return f"{head} [... {len(line) - len(head) - len(tail)} characters not shown ...] {tail}"
