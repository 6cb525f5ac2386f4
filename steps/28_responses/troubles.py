"""Step 28's troubles in the trial: a reasoning model that is served only on the Responses API."""

import json
from collections.abc import Callable
from typing import Any

from steps.trial.assistant.day import Json
from steps.trial.assistant.draft import Draft, Errand, calls_in, message_in
from steps.trial.assistant.table import setting, task, trouble
from support.apis import responses


@setting("28.5", bears_on=[23, 24, 26, 27])
def responses_api(day: Draft) -> None:
    day.option("api", "responses", "The model was served only on the Responses API.")


def visit(day: Draft, story: str, **options: Any) -> Errand:
    return day.visit(story, **{"api": "responses", "stream": False, **options})


def work(errand: Errand) -> Errand:
    errand.look_up()
    errand.refund()
    errand.refund(turn=1)
    return errand


def as_response(turn: Json) -> Json:
    turn["body"] = responses.body(turn["body"], {})
    return turn


def two_messages(turn: Json) -> None:
    """Commentary comes before the calls, or before the answer."""
    output = as_response(turn)["body"]["output"]
    part = {"type": "output_text", "text": "One moment.", "annotations": []}
    fields = {"type": "message", "role": "assistant", "status": "completed", "phase": "commentary"}
    output.insert(1, {**fields, "id": f"msg_a{output[0]['id']}", "content": [part]})


def two_thoughts(turn: Json) -> None:
    output = as_response(turn)["body"]["output"]
    if len(output) > 2:
        output.insert(2, {**output[0], "id": f"{output[0]['id']}b", "encrypted_content": "second"})


OUTPUTS: dict[str, tuple[str, Callable[[Json], None]]] = {
    "commentary": ("a message of commentary first", two_messages),
    "thoughts": ("reasoning before each of its calls", two_thoughts),
    "no-usage": ("no usage", lambda turn: as_response(turn)["body"].update(usage=None)),
}


@trouble("28.6", OUTPUTS)
def output_form(day: Draft, variant: tuple[str, Callable[[Json], None]]) -> None:
    work(visit(day, f"Each response had {variant[0]}.")).reshapes.append(variant[1])


OPTIONS = {
    "max-tokens": {"max_tokens": 500},
    "max-completion-tokens": {"max_completion_tokens": 500},
    "effort": {"reasoning_effort": "low"},
    "format": {"response_format": {"type": "json_object"}},
}


@trouble("28.4", OPTIONS)
def request_option(day: Draft, options: Json) -> None:
    visit(day, f"The desk had the options {options}.", options=options).look_up()


@trouble("28.6", {"streamed": "responses", "from-chat": "chat"}, needs=[22])
def saved_thoughts(day: Draft, first_api: str) -> None:
    first = work(visit(day, "", api=first_api, stream=first_api == "responses"))
    second = work(first.goes_on(api="responses"))
    second.visit.new_process, second.visit.recalls = True, [first.visit.answer, *first.visit.calls[0].facts]
    second.tell(f"A new process went on with a session that began on the {first_api} API.")


def junk_in_names(turn: Json) -> None:
    for call in calls_in(turn):
        call["function"]["name"] = f"functions.{call['function']['name']}"


@trouble("28.5", needs=[21])
def repaired_call(day: Draft) -> None:
    work(visit(day, "The model put junk in each call's name, for step 21 to repair.")).reshapes.append(
        junk_in_names
    )


@trouble("28.5", needs=[21])
def call_with_no_item(day: Draft) -> None:
    errand = visit(day, "The model wrote its call as text, for step 21 to make a real call of.")
    text = json.dumps({"name": "refund", "arguments": errand.refund().args})
    errand.spoil(
        lambda turn: message_in(turn).update(content=f"<tool_call>{text}</tool_call>", tool_calls=None)
    )


@trouble("28.2", {"cut-off": "length", "filtered": "content_filter"}, needs=[21])
def incomplete(day: Draft, finish_reason: str) -> None:
    def cut(turn: Json) -> None:
        turn["body"]["choices"][0]["finish_reason"], message_in(turn)["content"] = finish_reason, "All is"

    for stream in (False, True):
        errand = visit(day, f"The response was incomplete, for the reason {finish_reason!r}.", stream=stream)
        errand.spoil(cut, for_good=True)


def failed(turn: Json) -> None:
    """It has what the model had written until then."""
    body = as_response(turn)["body"]
    body.update(status="failed", error={"code": "server_error", "message": "The model failed."})
    body["output"] = body["output"][:2]


def stream_ends(*last: Json) -> Callable[[Json], None]:
    def end_early(turn: Json) -> None:
        events = responses.events(as_response(turn)["body"], {})
        done = [n for n, event in enumerate(events) if event["type"] == "response.output_item.done"]
        turn["stream"] = [*events[: done[1] + 1], *last]

    return end_early


BREAKS: dict[str, tuple[str, Callable[[Json], None], bool]] = {
    "failed": ("failed", failed, False),
    "failed-stream": ("failed in a stream", failed, True),
    "ends": ("ended in a stream", stream_ends(), True),
    "error": ("had an error event", stream_ends({"type": "error", "message": "The model failed."}), True),
}


@trouble("28.3", BREAKS)
def broken_response(day: Draft, variant: tuple[str, Callable[[Json], None], bool]) -> None:
    story, change, stream = variant
    work(visit(day, f"A response once {story}, after the first of its two calls.", stream=stream)).spoil(
        change
    )


@trouble("28.2", needs=[21])
def cut_call(day: Draft) -> None:
    def cut(turn: Json) -> None:
        turn["body"]["choices"][0]["finish_reason"] = "length"
        calls_in(turn)[0]["function"]["arguments"] = ""

    errand = visit(day, "A call of cancel_order was cut off before its arguments.")
    errand.visit.settings["auto_approve"] = True
    errand.look_up(tool="cancel_order")
    errand.spoil(cut)


@trouble("28.1")
def responses_bill(day: Draft) -> None:
    visit(day, "").keep_calling()


task(28, "responses-api", "A model is served only on the Responses API", "responses-api")
task(28, "saved-thoughts", "A streamed session goes on with its reasoning", "saved-thoughts:streamed")
