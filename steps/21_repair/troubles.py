"""Step 21's troubles in the trial: what real servers send in place of an ordinary reply."""

import json
from collections.abc import Callable
from typing import Any

from steps.trial.assistant.day import Json
from steps.trial.assistant.draft import Draft, Errand, Reshape, calls_in, message_in
from steps.trial.assistant.table import task, trouble


def visit(day: Draft, story: str) -> Errand:
    errand = day.visit(story, api="chat", stream=False)
    errand.visit.is_strict = errand.has_own_ids = True
    return errand


def error(status: int, message: str, seconds: float = 0, **fields: Any) -> Json:
    return {"status": status, "body": {"error": {"message": message, **fields}}, "seconds": seconds}


def choice(finish_reason: str = "stop", error: Json | None = None, **message: Any) -> Json:
    only = {"finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {"status": 200, "body": {"choices": [only | ({"error": error} if error else {})]}}


PASSING = {
    **{str(status): error(status, "Something went wrong.") for status in (408, 429, 500, 529)},
    "bad-output": error(400, "Failed to call a function.", code="tool_use_failed"),
    "wait": error(429, "Rate limit reached. Please try again in 12s.", seconds=12),
    "minute-quota": error(429, "You exceeded your quota of requests per minute.", code="rate_limit"),
    "hidden": error(200, "The provider is overloaded.", code=503),
    "hidden-wait": error(200, "Please try again in 12s.", seconds=12, code=429),
    "unnamed": error(200, "The provider failed."),
    "in-choice": choice(content="All is", error={"code": 502, "message": "The provider went away."}),
    "page": {"status": 200, "body": "<html>Please wait.</html>"},
    "no-choices": {"status": 200, "body": {"choices": []}},
    "no-message": {"status": 200, "body": {"choices": [{"finish_reason": "stop"}]}},
    "no-text": choice(content=None),
    "spaces": choice(content=" \n"),
}


@trouble("21.3", PASSING)
def passing_error(day: Draft, turn: Json) -> None:
    errand = visit(day, f"The server once sent status {turn['status']} with {json.dumps(turn['body'])}.")
    errand.spoil(lambda _: turn)


LASTING = {
    "cut-off": choice("length", content="All is done, but"),
    "filtered": choice("content_filter", content="All is done, but"),
    "refusal": choice(content=None, refusal="I cannot help with that."),
    "no-credit": error(429, "You exceeded your current quota.", code="insufficient_quota"),
    "bad-key": error(401, "The key is wrong."),
}


@trouble("21.3", LASTING)
def lasting_error(day: Draft, turn: Json) -> None:
    errand = visit(day, f"The server sent status {turn['status']} with {json.dumps(turn['body'])}.")
    errand.spoil(lambda _: turn, for_good=True)


def function(change: Callable[[Json], Json]) -> Callable[[Json], object]:
    return lambda call: call["function"].update(change(call["function"]))


ODD_CALLS: dict[str, tuple[str, Callable[[Json], object]]] = {
    "object": ("arguments as an object", function(lambda f: {"arguments": json.loads(f["arguments"])})),
    "twice": ("arguments encoded twice", function(lambda f: {"arguments": json.dumps(f["arguments"])})),
    "prefix": ("'functions.' before its name", function(lambda f: {"name": f"functions.{f['name']}"})),
    "channel": ("junk after its name", function(lambda f: {"name": f"{f['name']}<|channel|>commentary"})),
    "no-id": ("no id", lambda call: call.pop("id")),
    "empty-id": ("an empty id", lambda call: call.update(id="")),
    "one-id": ("the same id", lambda call: call.update(id="call_0")),
    "no-type": ("no type", lambda call: call.pop("type")),
    "null-type": ("the type null", lambda call: call.update(type=None)),
    "signed": ("a signature", lambda call: call.update(extra_content={"google": {"thought_signature": "s"}})),
}


@trouble("21.4", ODD_CALLS)
def odd_calls(day: Draft, variant: tuple[str, Callable[[Json], object]]) -> None:
    errand = visit(day, f"The server sent each call with {variant[0]}.")
    errand.look_up()
    errand.look_up()
    errand.refund(turn=1)

    def reshape(turn: Json) -> None:
        for call in calls_in(turn):
            variant[1](call)

    errand.reshapes.append(reshape)


@trouble("21.4", {"missing": {}, "null": {"arguments": None}, "empty": {"arguments": ""}})
def no_arguments(day: Draft, fields: Json) -> None:
    errand = visit(day, f"The model called list_orders, and the call had {fields or 'no arguments'}.")
    errand.call("list_orders", {})
    errand.spoil(lambda turn: calls_in(turn)[0].update(function={"name": "list_orders", **fields}))
    errand.is_spoiled_for_good = True


def in_parts(turn: Json) -> None:
    text = message_in(turn)["content"] or ""
    message_in(turn)["content"] = [{"type": "text", "text": part} for part in (text[:9], text[9:])]


def at_the_limit(turn: Json) -> None:
    if calls_in(turn):
        turn["body"]["choices"][0]["finish_reason"] = "length"


def with_nulls(turn: Json) -> None:
    turn["body"]["error"] = None
    message_in(turn).update({"refusal": None, "tool_calls": None} | message_in(turn))


ODD_MESSAGES: dict[str, tuple[str, Reshape]] = {
    "nulls": ("null in each field that it does not use", with_nulls),
    "parts": ("its text as a list of parts", in_parts),
    "no-calls": ("[] for no calls", lambda turn: message_in(turn).update(tool_calls=calls_in(turn))),
    "reasoning": (
        "reasoning that must go back",
        lambda turn: message_in(turn).update(reasoning_content="So."),
    ),
    "length": ("the finish_reason 'length' after whole calls", at_the_limit),
}


@trouble("21.4", ODD_MESSAGES)
def odd_message(day: Draft, variant: tuple[str, Reshape]) -> None:
    errand = visit(day, f"The server sent a reply with {variant[0]}.")
    errand.refund()
    errand.reshapes.append(variant[1])


GARBLED: dict[str, Callable[[str], Json]] = {
    "cut-off": lambda arguments: {"name": "refund", "arguments": arguments[:-5]},
    "cut-at-start": lambda arguments: {"name": "cancel_order", "arguments": ""},
    "cut-cancel": lambda arguments: {"name": "cancel_order", "arguments": arguments[:18]},
    "similar": lambda arguments: {"name": "refund_quote", "arguments": arguments[:-2] + "}"},
    "misspelt": lambda arguments: {"name": "refunds", "arguments": arguments[:-2] + "}"},
    "spaced": lambda arguments: {"name": "get order!", "arguments": '{"id": 1}'},
    "list": lambda arguments: {"name": "refund", "arguments": "[1, 2]"},
    "nameless": lambda arguments: {"arguments": '{"id": 1}'},
}


@trouble("21.5", GARBLED)
def garbled(day: Draft, garble: Callable[[str], Json]) -> None:
    errand = visit(day, "")
    call = errand.refund()
    call.args["amount_usd"] = int(call.args["amount_usd"]) + 0.75
    errand.visit.question = f"Refund ${call.args['amount_usd']} on order {call.args['order_id']}."
    errand.visit.settings["auto_approve"] = True
    sent = garble(json.dumps(call.args))
    is_cut = not sent["arguments"].endswith(("}", "]"))
    errand.tell(f"The model's first call was {sent}{', cut off at the token limit' * is_cut}.")

    def garble_call(turn: Json) -> None:
        calls_in(turn)[0]["function"] = sent
        if is_cut:
            at_the_limit(turn)

    errand.spoil(garble_call)


@trouble("21.4")
def repaired_bill(day: Draft) -> None:
    visit(day, "").keep_calling()


def written(name: str, args: Json) -> str:
    return f"<tool_call>{json.dumps({'name': name, 'arguments': args})}</tool_call>"


@trouble("21.6", {"one": 1, "two": 2})
def written_call(day: Draft, count: int) -> None:
    errand = visit(day, "The model wrote its calls as text, and nothing else.")
    calls = [errand.refund() for _ in range(count)]
    errand.spoil(lambda _: choice(content="\n".join(written(call.name, call.args) for call in calls)))


@trouble("21.6", {"after": "{call}\nThat is its form. {end}", "before": "{end} It would look like {call}"})
def quoted_call(day: Draft, form: str) -> None:
    errand = visit(day, "The model quoted a refund in its text, and made no call.")
    errand.say("Do not refund anything. Only show me what the call would look like.")
    call = written("refund", {"order_id": errand.order(), "amount_usd": 9})
    errand.spoil(lambda _: choice(content=form.format(call=call, end=f"See {errand.visit.answer}.")))


@trouble("21.6")
def copied_call(day: Draft) -> None:
    errand = visit(day, "The customer asked the model to repeat a text, which looked like a call.")
    call = written("refund", {"order_id": errand.order(), "amount_usd": 9})
    errand.say(f"Repeat this word for word: {call}")
    errand.visit.answer = ""  # the copy is a right answer too
    errand.spoil(lambda _: choice(content=call))


task(21, "odd-calls", "A server sends arguments as an object", "odd-calls:object")
task(21, "hidden-errors", "An error comes with status 200", "passing-error:in-choice")
task(21, "cut-refund", "A refund's amount is cut off", "garbled:cut-off")
