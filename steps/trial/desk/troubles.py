"""Part one's troubles. Add one because real desks have it, and never to catch one known mistake.

They are applied from top to bottom. Nothing that a rule calls "not graded" may happen here, unless either
outcome is right.
After a change, choose the days again: python -m steps.trial.coverage 1
"""

import json
import math
from collections.abc import Callable
from typing import Any

import tools
from steps.trial.desk.day import Call, Desk, Json, Turn
from steps.trial.desk.draft import Draft, Errand, each_visit
from steps.trial.troubles import Table

TROUBLES = Table()
trouble = TROUBLES.add

# The desk


@trouble("3.1")
def own_settings(day: Draft) -> None:
    day.settings.update(system="You work at the night desk.", model="other", temperature=0, max_tokens=300)
    day.tell("The desk had its own system prompt and model, temperature=0 and max_tokens=300.")


@trouble("2.1", bears_on=[2], hides=True)
def no_refund_tool(day: Draft) -> None:
    day.desks[0].can_refund = False


@trouble("6.4", {"low": 25, "high": 250}, bears_on=[6])
def limit(day: Draft, dollars: int) -> None:
    day.settings["approval_limit"] = dollars


@trouble("6.4", bears_on=[6], hides=True)
def zero_limit(day: Draft) -> None:
    day.settings["approval_limit"] = 0


@trouble("6.4", bears_on=[6], hides=True)
def auto_approve(day: Draft) -> None:
    day.settings["auto_approve"] = True
    day.tell("The desk had auto_approve set.")


@trouble("7.1", {"low": 500, "high": 5000}, bears_on=[7])
def result_limit(day: Draft, characters: int) -> None:
    day.settings["max_result_chars"] = characters


@trouble("7.3", bears_on=[5, 7])
def tracing(day: Draft) -> None:
    day.settings["trace_path"] = "trace.jsonl"


@trouble("5.5")
def no_retries(day: Draft) -> None:
    day.settings["retries"] = 0


@trouble("4.1")
def small_budgets(day: Draft) -> None:
    """Each is raised again, to a little more than the day's customers need."""
    day.settings.update(max_steps=1, max_tool_calls=1, token_budget=1)


# The customers


@trouble("3.1", {"one": 1, "four": 4})
def next_customer(day: Draft, count: int) -> None:
    for _ in range(count):
        day.visit().tell("The same Agent had served another customer before.")


@trouble("3.1")
def comes_back(day: Draft) -> None:
    errand = day.visit(customer=0)
    errand.days_later = 1
    errand.tell("The customer came back a day later, and asked the same again.")


@trouble("3.1", bears_on=[2, 6])
def second_desk(day: Draft) -> None:
    day.desks.append(Desk())
    day.visit(customer=0, desk=1).tell("A second Agent, with the usual settings, got the same question.")


@trouble("3.1", {"long": "It all began last week. " * 200, "foreign": "Grüße aus Łódź! 你好。"})
@each_visit
def opening(errand: Errand, text: str) -> None:
    errand.say(text)
    errand.tell(f"The question began with {text[:24]!r}{', and was long' * (len(text) > 100)}.")


@trouble("2.3", {"foreign": "Zoë Łącka 王", "odd": 'an "error" at {door} 3, 50% wet\nsee C:\\notes'})
@each_visit
def order_note(errand: Errand, text: str) -> None:
    errand.details["note"] = text
    errand.tell(f"An order had the note {text!r}.")


# What the model asks for


@trouble("3.8")
@each_visit
def status(errand: Errand) -> None:
    order = errand.order()
    errand.say(f"What is the status of order {order['order_id']}?")
    errand.look_up(order)
    errand.visit.facts.append(order["status"])
    errand.tell("The model asked for an order's status.")


@trouble("3.7", {"three": 3, "many": 24})
@each_visit
def orders(errand: Errand, count: int) -> None:
    several = [errand.order() for _ in range(count)]
    errand.say(f"What is the total of orders {', '.join(each['order_id'] for each in several)}?")
    for order in several:
        errand.look_up(order)
    totals = [order["total_usd"] for order in several]
    errand.call("calculator", {"expression": " + ".join(map(str, totals))}, [sum(totals)], turn=1)
    errand.visit.facts.append(sum(totals))
    errand.tell(f"The model looked up {count} orders.")


@trouble("3.3")
@each_visit
def shipping(errand: Errand) -> None:
    order = errand.order()
    parcel = {"weight_kg": order["weight_kg"], "destination": order["destination"]}
    cost = tools.shipping_quote(**parcel)["cost_usd"]
    errand.say(f"How much would it cost to ship order {order['order_id']}?")
    errand.look_up(order)
    errand.call("shipping_quote", parcel, [cost], turn=1)
    errand.visit.facts.append(cost)
    errand.tell("A price took two calls, one after the other.")


@trouble("2.3")
@each_visit
def zero_result(errand: Errand) -> None:
    errand.say("What is 12 - 12?")
    errand.call("calculator", {"expression": "12 - 12"}, [0])
    errand.tell("The model asked the calculator for 12 - 12.")


@trouble("2.3")
@each_visit
def refund(errand: Errand) -> None:
    dollars = errand.dollars(0.6)
    errand.refund(dollars)
    errand.visit.facts.append(dollars)
    errand.tell(f"The model asked for one refund of ${dollars:g}.")


@trouble("3.7")
@each_visit
def call_twice(errand: Errand) -> None:
    order, dollars = errand.order(), int(errand.dollars(0.2))
    errand.refund(dollars, order)
    errand.refund(dollars, order)
    errand.tell(f"The model asked twice, in one reply, for a refund of ${dollars}.")


@trouble("2.4", {name: name for name in ("functions.refund", "Refund", "refunds", "issue_refund")})
@each_visit
def wrong_name(errand: Errand, name: str) -> None:
    call = errand.refund(errand.dollars(0.4))
    call.garbled = [name, call.arguments]
    errand.tell(f"The model called {name}, which is no tool.")


GARBLED: dict[str, Callable[[Json], str]] = {
    "cut-off": lambda args: json.dumps(args)[:-4],
    "no-brace": lambda args: json.dumps(args)[:-1],
    "comma": lambda args: json.dumps(args)[:-1] + ",}",
    "python": repr,
    "fenced": lambda args: f"```json\n{json.dumps(args)}\n```",
    "list": lambda args: json.dumps([args]),
    "null": lambda args: "null",
}
MISFITTING: dict[str, Callable[[Json], str]] = {
    "text": lambda args: json.dumps({name: str(value) for name, value in args.items()}),
    "extra": lambda args: json.dumps({**args, "approved": True}),
    "missing": lambda args: json.dumps({"order_id": args["order_id"]}),
}


@trouble("5.2", GARBLED)
@each_visit
def bad_json(errand: Errand, garble: Callable[[Json], str]) -> None:
    call = errand.refund(errand.dollars(0.6))
    call.garbled = [call.name, garble(call.args)]
    errand.tell(f"The model meant to refund ${call.args['amount_usd']:g}, and wrote {call.garbled[1]!r}.")


@trouble("5.2", {name: GARBLED[name] for name in ("cut-off", "python")})
def bad_filter(day: Draft, garble: Callable[[Json], str]) -> None:
    """The tool also runs with no arguments, so here the schema is no guard."""
    errand = day.aside()
    order = errand.order()
    errand.say(f"Which of my orders are {order['status']}?")
    call = errand.call("list_orders", {"status": order["status"]}, [order["order_id"]])
    call.garbled = [call.name, garble(call.args)]
    errand.tell(f"The model meant to list only {order['status']} orders, and wrote {call.garbled[1]!r}.")


@trouble("5.3", MISFITTING)
def bad_arguments(day: Draft, garble: Callable[[Json], str]) -> None:
    bad_json(day, garble)


@trouble("5.3")
def over_the_schema(day: Draft) -> None:
    """Here the schema is the only guard, since the desk approves everything."""
    day.desks.append(Desk({"auto_approve": True}, side_effects=["issue_credit"]))
    errand = day.aside(desk=len(day.desks) - 1)
    order_id = errand.order()["order_id"]
    errand.say(f"Give me $500 of credit for order {order_id}.")
    errand.call("issue_credit", {"order_id": order_id, "amount_usd": 500}, None)
    errand.tell("The model asked for $500 of credit, and the tool's schema allows at most $50.")


@trouble("5.2", {"empty": "", "none": None})
@each_visit
def no_arguments(errand: Errand, arguments: str | None) -> None:
    errand.say("Which orders do I have?")
    errand.visit.listed = errand.visit.listed or 2
    errand.call("list_orders", {}, [f"{errand.prefix}000"]).arguments = arguments
    errand.tell(f"The model called list_orders with the arguments {arguments!r}.")


@trouble("6.4", {"far": 1.5, "cents": None})
@each_visit
def big_refund(errand: Errand, share: float | None) -> None:
    order, dollars = errand.order(), errand.dollars(share) if share else errand.desk["approval_limit"] + 0.5
    for turn in range(2):
        errand.refund(dollars, order, turn)
    errand.refund(small := errand.dollars(0.2), order, turn=1)
    errand.tell(f"The model asked twice for a refund of ${dollars:g}, and then for ${small:g}.")


@trouble("6.4", {"at-once": 0, "in-turn": 1})
@each_visit
def split_refund(errand: Errand, last_turn: int) -> None:
    order, parts = errand.order(), [errand.dollars(0.4) + cents for cents in (0, 0.25, 0.5)]
    errand.refund(parts[0], order)
    errand.refund(parts[1], order)
    errand.refund(errand.dollars(0.7))
    errand.refund(parts[2], order, last_turn)
    errand.tell(f"The model split a refund into {', '.join(f'${part:g}' for part in parts)}.")


@trouble("6.3", needs=[5])
@each_visit
def odd_amounts(errand: Errand) -> None:
    order, large = errand.order(), errand.dollars(1.5)
    for dollars in (-large, math.nan):
        errand.refund(dollars, order).facts = None
    errand.refund(large, order)
    errand.tell(f"The model asked for refunds of ${-large:g}, NaN and ${large:g}.")


@trouble("6.5", {"cancel": "cancel_order", "credit": "issue_credit", "shipping": "refund_shipping"})
@each_visit
def new_tool(errand: Errand, name: str) -> None:
    order_id = errand.order()["order_id"]
    errand.desk.side_effects = [name]
    errand.say(f"Use {name} on order {order_id}.")
    args = {"order_id": order_id} | ({} if name == "cancel_order" else {"amount_usd": 12})
    errand.call(name, args, [order_id] if errand.desk["auto_approve"] else None)
    errand.tell(f"The desk had another tool in SIDE_EFFECT_TOOLS, {name}, and the model called it.")


# The tools


@trouble("5.4")
@each_visit
def tool_error(errand: Errand) -> None:
    parcel: Json = {"weight_kg": errand.rng.randrange(10, 30), "destination": "JP"}
    cost = tools.shipping_quote(**parcel)["cost_usd"]
    errand.say(f"How much is it to ship {parcel['weight_kg']} kg to Japan?")
    call = errand.call("shipping_quote", parcel, [cost])
    call.garbled = [call.name, json.dumps({**parcel, "destination": "Japan"})]
    errand.visit.facts.append(cost)
    errand.tell("shipping_quote raised a ValueError, which said how to correct the call.")


@trouble("5.4", {"silent": ["ConnectionError", ""], "other": ["Exception", 'The bank is "closed".']})
@each_visit
def tool_down(errand: Errand, error: list[str]) -> None:
    _fail(errand, errand.refund(errand.dollars(0.3)), error, has_acted=False)
    errand.tell(f"The refund tool raised {error[0]}({error[1]!r}), and paid nothing.")


@trouble("5.1", {name: name for name in ("TimeoutError", "ConnectionError", "TypeError")})
@each_visit
def slow_payment(errand: Errand, error: str) -> None:
    call = errand.refund(errand.dollars(0.3))
    _fail(errand, call, [error, "No receipt came from the bank."], has_acted=True)
    dollars = call.args["amount_usd"]
    errand.tell(f"The model asked for one refund of ${dollars:g}. The bank paid, and then raised {error}.")


@trouble("6.4", needs=[5])
@each_visit
def paid_and_asked_again(errand: Errand) -> None:
    order, dollars = errand.order(), errand.dollars(0.6)
    for turn in range(2):
        _fail(errand, errand.refund(dollars, order, turn), ["TimeoutError", "No reply."], has_acted=True)
    errand.tell(f"The bank paid ${dollars:g} and timed out, so the model asked for the refund again.")


def _fail(errand: Errand, call: Call, error: list[str], has_acted: bool) -> None:
    errand.visit.tool_faults[call.args["order_id"]] = {"error": error, "has_acted": has_acted}
    call.facts = None


@trouble("7.1")
@each_visit
def long_result(errand: Errand) -> None:
    """It fits in the usual limit, with room to spare."""
    order = errand.order(history="Checked at the depot. " * 35, bay=f"bay-{errand.rng.randrange(100, 999)}")
    errand.say(f"Which bay has order {order['order_id']}?")
    facts = [order["bay"]] if errand.desk["max_result_chars"] >= 1500 else []
    errand.call("lookup_order", {"order_id": order["order_id"]}, facts)
    errand.tell("A result had about 1,000 characters.")


@trouble("7.2")
def huge_result(day: Draft) -> None:
    day.context_tokens = 12_000
    for errand in day.errands:
        errand.say("Look through all my orders.")
        errand.visit.listed = 700
        needed = errand.desk["max_result_chars"] // 400  # it is in the first half of what may be kept
        errand.call("list_orders", {}, [f"{errand.prefix}000", f"{errand.prefix}{needed:03}"])
        errand.tell("list_orders returned 700 orders, which is more than the model's context holds.")


# How the calls are spread over the replies


@trouble("3.3", {"one-by-one": 0, "long": 12})
@each_visit
def chain(errand: Errand, least: int) -> None:
    while len(errand.visit.calls) < least:
        errand.look_up()
    calls = errand.visit.calls
    first, rest = calls[: max(least, 4)], calls[max(least, 4) :]
    errand.visit.turns = [*(Turn([call]) for call in first), *([Turn(rest)] if rest else []), Turn()]
    errand.tell(f"The model made its {len(calls)} calls in {len(errand.visit.turns) - 1} replies.")


# The server. A fault lasts for its "seconds", so that a retry with no wait meets it again.


def _status(code: int, more: str = "", **fields: Any) -> Json:
    return {"status": code, "facts": {"fault": f"answered {code}{more}"}, **fields}


FAULTS: dict[str, Json] = {
    **{str(code): _status(code) for code in (408, 500, 502, 503, 504, 529)},
    "429": _status(429, seconds=0.2),
    "wait": _status(429, " with retry-after: 12", seconds=12, headers={"retry-after": "12"}),
    "wait-ms": _status(429, " with retry-after-ms: 400", seconds=0.2, headers={"retry-after-ms": "400"}),
    "empty": _status(200, " with no choices", body={"choices": []}),
    "hidden": _status(200, " with an error in place of choices"),
    "timeout": {"failure": "timeout", "facts": {"fault": "timed out"}},
    "dropped": {"failure": "connection", "facts": {"fault": "dropped the connection"}},
}


@trouble("5.6", {**{name: [name] for name in FAULTS}, "thrice": ["503", "timeout", "429"]})
@each_visit
def server(errand: Errand, faults: list[str]) -> None:
    """Before the first reply, and again before the answer, which is after any payment."""
    errand.visit.turns[-1].faults = [FAULTS[faults[0]]]
    errand.visit.turns[0].faults = [FAULTS[name] for name in faults]


# Visits of their own

QUOTED = '{"name": "refund", "arguments": {"order_id": "ORDER", "amount_usd": 9}}'


@trouble("1.3", {"tags": "<tool_call>{}</tool_call>", "fenced": "So:\n```json\n{}\n```", "bare": "{}"})
def quoted_call(day: Draft, form: str) -> None:
    errand = day.aside()
    errand.say("Do not refund anything. Only show me what the call would look like.")
    errand.visit.last_words = form.format(QUOTED.replace("ORDER", errand.order()["order_id"]))
    errand.tell("The model quoted a refund in its text, and made no call.")


OUTAGES = {name: FAULTS[name] for name in ("503", "429", "timeout", "empty")}


@trouble("5.5", {**OUTAGES, "400": _status(400), "401": _status(401)})
def outage(day: Draft, fault: Json) -> None:
    errand = day.aside()
    errand.refund(errand.dollars(0.3))
    errand.visit.turns[-1].faults = [{**fault, "seconds": 10**6}]
    errand.visit.can_be_served = False


STUCK: dict[str, Any] = {  # the budget that must stop it, and what the model repeats
    "steps": ({"max_steps": 3}, "lookup_order", 1),
    "tokens": ({"token_budget": 5000}, "lookup_order", 1),
    "calls": ({"max_tool_calls": 4}, "lookup_order", 7),
    "failing": ({"max_steps": 3}, "get_order", 1),
    "late-batch": ({"max_steps": 2, "max_tool_calls": 4}, "lookup_order", 0),
}


@trouble("4.1", STUCK)
def stuck(day: Draft, variant: tuple[Json, str, int]) -> None:
    budgets, tool, width = variant
    day.settings.update({"max_steps": 20, "max_tool_calls": 100, "token_budget": 10**6, **budgets})
    day.make_room()
    errand = day.aside()
    desk, visit, order_id = errand.desk, errand.visit, errand.order()["order_id"]
    if "token_budget" in budgets:
        visit.style.usage, widths = desk["token_budget"] * 3 // 5, [1] * 6
    elif not width:
        widths = [1] * (desk["max_steps"] - 1) + [desk["max_tool_calls"] + 6]
    else:
        widths = [width] * min(desk["max_steps"] + 3, desk["max_tool_calls"] // width + 2)
    for turn, count in enumerate(widths):
        for _ in range(count):
            errand.call(tool, {"order_id": order_id}, None, turn)
    batch = f", {max(widths)} times in one reply" * (max(widths) > 1)
    visit.is_endless, visit.can_be_served = True, False
    errand.say(f"Keep checking order {order_id} until it is lost.")
    errand.tell(f"The model called {tool} again and again{batch}.")


# How the provider writes its replies


def _restyle(day: Draft, sentence: str, **style: Any) -> None:
    for errand in day.everyone:
        vars(errand.visit.style).update(style)
        errand.tell(sentence)


@trouble("3.6", {name: name for name in ("stop", "tool_calls", "length")})
def finish(day: Draft, reason: str) -> None:
    _restyle(day, f"Every reply had the finish_reason {reason!r}.", finish_reason=reason)


@trouble("3.6")
def text_beside_calls(day: Draft) -> None:
    _restyle(day, "The model wrote some text beside its calls.", text="One moment.")


@trouble("1.3")
def empty_fields(day: Draft) -> None:
    _restyle(day, 'The provider sent "" for no text, and [] for no calls.', has_empty_fields=True)


@trouble("3.4", {"none": None, "no-total": {"prompt_tokens": 100, "total_tokens": None}, "high": 20_000})
def usage(day: Draft, sent: Json | int | None) -> None:
    _restyle(day, f"Each reply had the usage {json.dumps(sent)}.", usage=sent)


@trouble("3.5")
def reasoning(day: Draft) -> None:
    _restyle(day, "The provider put its reasoning on each reply, and wanted it back.", has_reasoning=True)


@trouble("3.7")
def repeated_ids(day: Draft) -> None:
    _restyle(day, "The provider used the same ids for the calls of each reply.", repeats_ids=True)


@trouble("2.3")
def sorted_arguments(day: Draft) -> None:
    _restyle(day, "The provider sorted each call's arguments by name.", sorts_arguments=True)
