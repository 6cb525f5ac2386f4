"""Step 35's troubles in the trial. The collector must get a span for all the work, and no content."""

from typing import Any

from steps.trial.autonomy.day import Conversation, Draft
from steps.trial.autonomy.table import task, trouble


def with_content(day: Draft, story: str, **about: Any) -> Conversation:
    """The question, a call's arguments, its result and the answer are all private."""
    asked = day.visit(story, **about)
    call = day.look_up(asked)
    day.visits[-1].private += [asked.question, asked.answer, call.args["id"], call.result]
    return asked


@trouble("35.4", {"whole": "whole", "no-details": "no details", "none": "none"})
def a_run(day: Draft, usage: str) -> None:
    with_content(day, f"A customer asked about an order. The server's usage was: {usage}.", usage=usage)


@trouble("35.5")
def tool_fails(day: Draft) -> None:
    asked = with_content(day, "A tool failed, and its error quoted the customer's card.")
    day.visits[-1].private.append(day.look_up(asked, works=False).result)


@trouble("35.5", {"once": 500, "for-good": 401})
def server_fails(day: Draft, status: int) -> None:
    key = f"sk-{day.fact()}"
    failure = {"status": status, "body": {"error": {"message": f"Something is wrong with the key {key}."}}}
    story = f"The server sent a {status} that quoted the desk's key."
    with_content(day, story, failures=[{}, failure], private=[key], can_be_served=status == 500)


@trouble("35.3")
def side_by_side(day: Draft) -> None:
    asked = with_content(day, "Three calls ran at the same time.", uses_threads=True)
    for _ in range(2):
        day.look_up(asked, beside=True)


@trouble("35.3", needs=[33])
def traced_child(day: Draft) -> None:
    asked = with_content(day, "A sub-agent did a part of the work, in another thread.", uses_threads=True)
    child = day.delegate(asked, "lookup_order", works=None)
    day.visits[-1].private += [child.question, child.answer, day.look_up(child).result]


task(35, "span-tree", "The collector gets a span for all the work", "side-by-side")
task(35, "key-in-error", "An error's text stays out of the spans", "server-fails:once")
