"""The kinds of question. To add one, write a function of a random generator, and list it at the end."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from grader.api import Event, Observation
from grader.api.commands import counted
from steps.harness.replies import reply, spec, tool_call
from steps.trial.desk.day import Json
from steps.trial.desk.draft import Draft, Errand
from steps.trial.desk.part import LOOP

Reading = tuple[str, list[Event]]  # the answer, and the events whose lines explain it
ROOMY = {"max_steps": 20, "max_tool_calls": 50, "token_budget": 10**6}


@dataclass(frozen=True)
class Question:
    step: int
    title: str
    text: str
    scenario: tuple[int, str, dict[str, Any]]  # a step, a function of its driver, and that function's inputs
    read: Callable[[Observation], Reading]  # its events include each "return" of the student's functions
    follow_up: str
    word: str = ""  # the lines that have it explain the answer, where no event's line does


def new_visit(rng: random.Random, **settings: Any) -> tuple[Draft, Errand]:
    day = Draft(str(rng.random()))
    day.settings.update(ROOMY | settings)
    day.errands[0].visit.can_be_served = False  # so that no budget is raised
    return day, day.errands[0]


def played(day: Draft) -> tuple[int, str, dict[str, Any]]:
    return LOOP, "play_day", {"day": day.day().for_worker(), "steps": [*range(1, 8)], "wire": True}


def returns_of(seen: Observation, function: str) -> list[Event]:
    return [event for event in seen.of("return") if event["where"] and event["where"][2] == function]


def ending(seen: Observation) -> str:
    if raised := seen.of("raised"):
        return f"run raises {raised[0]['text']:.100}"
    if stopped := seen.of("stopped"):
        return f"the run stops with {stopped[0]['text']!r}"
    return "the run ends with an answer" if seen.of("answer") else "the run does not end by itself"


def last_request(seen: Observation) -> list[Json]:
    messages: list[Json] = seen.of("sent")[-1]["request"]["messages"]
    return messages


def last_result(seen: Observation) -> str | None:
    return next((str(m["content"]) for m in reversed(last_request(seen)) if m["role"] == "tool"), None)


def what_was_returned(seen: Observation) -> Reading:
    return f"It returns {seen.of('returned')[-1]['text']:.300}", seen.of("return")[-1:]


def parsing(rng: random.Random) -> Question:
    arguments = ['{"order_id": "NW-1002"}', '{"order_id": "NW-10', "", '{ "status" : "pending" }']
    calls = [
        tool_call(rng, id=f"c{rng.randrange(10, 99)}", name=name, arguments=rng.choice(arguments))
        for name in rng.sample(["lookup_order", "list_orders", "fly"], rng.choice([1, 2]))
    ]
    listed = ", and ".join(
        f"{c['id']} to {c['function']['name']} with the arguments {c['function']['arguments']!r}"
        for c in calls
    )
    text = f'A reply has the text "One moment.", and these calls: {listed}. '
    text += "What exactly does your parse_tool_calls return?"
    scenario = (1, "parse", {"turns": [reply("One moment.", calls)]})
    follow_up = "What does it return when tool_calls is None, and which line sees to that? (It should be [].)"
    return Question(1, "Parsing", text, scenario, what_was_returned, follow_up)


def registry(rng: random.Random) -> Question:
    first, second, third = rng.sample(["weigh", "track", "quote", "label", "count"], 3)
    members = {first: "function", second: rng.choice(["function", "text"]), third: "function"}
    kind = "is a function too" if members[second] == "function" else "is a string"
    text = (
        f"A module has the functions {first} and {third}. Its name {second} {kind}. "
        f"The specs name {first} and {second}. "
        f"What does your build_registry(specs, module) return, or raise?"
    )
    scenario = (2, "build", {"specs": [spec(first), spec(second)], "members": members})

    def read(seen: Observation) -> Reading:
        return f"It returns {seen.value}", seen.of("return")[-1:]

    return Question(
        2,
        "The registry",
        text,
        scenario,
        read,
        f"Why must the model not call {third}? (Nobody declared it as a tool.)",
    )


def dispatching(rng: random.Random) -> Question:
    values: list[Any] = [0, None, "sold out", [], False]
    value, name = rng.choice(values), rng.choice(["count", "count", "Count"])
    text = (
        f"The registry has one tool, count, which returns {value!r}. "
        f"What exactly does your dispatch(registry, {name!r}, {{}}) return?"
    )
    inputs: Json = {"values": {"count": value}, "calls": [(name, {})]}
    scenario = (2, "dispatch", inputs)
    return Question(
        2,
        "Dispatch",
        text,
        scenario,
        what_was_returned,
        "Why is the result a string? (It goes to the model as a message's text.)",
    )


def conversation(rng: random.Random) -> Question:
    (day, errand), widths = new_visit(rng), [rng.randint(1, 3) for _ in range(2)]
    for turn, width in enumerate(widths):
        for _ in range(width):
            errand.look_up(turn=turn)
    text = (
        f"The model's first reply has {counted(widths[0], 'call')}, its second has {widths[1]}, "
        "and its third is the answer. Which messages does your last request hold? Give their roles, in order."
    )

    def read(seen: Observation) -> Reading:
        roles = ", ".join(str(message["role"]) for message in last_request(seen))
        return f"Request {len(seen.of('sent'))} holds: {roles}.", returns_of(seen, "run")

    follow_up = "How does the model know which result belongs to which call? (By tool_call_id.)"
    return Question(LOOP, "The conversation", text, played(day), read, follow_up, "messages")


def budgets(rng: random.Random) -> Question:
    limits = {"max_steps": rng.randint(2, 4), "max_tool_calls": rng.randint(3, 8), "token_budget": 1000}
    (day, errand), width = new_visit(rng, **limits), rng.randint(1, 3)
    errand.visit.style.usage, errand.visit.is_endless = rng.choice([200, 400, 500]), True
    for number in range(6 * width):
        errand.look_up(turn=number // width)
    text = (
        f"An agent has {', '.join(f'{name}={value}' for name, value in limits.items())}. Each reply has "
        f"{counted(width, 'call')} and costs {errand.visit.style.usage} tokens, and the model never answers. "
        "How many requests are sent, how many tools run, and what is in stopped_by?"
    )

    def read(seen: Observation) -> Reading:
        counts = f"{counted(len(seen.of('sent')), 'request')}, {counted(len(seen.of('tool')), 'tool')} run"
        return f"{counts}, and {ending(seen)}.", returns_of(seen, "over_budget")[-1:]

    follow_up = "If the budget of calls ends in the middle of a reply, what do its other calls get? "
    follow_up += "(An error each, since a server refuses a call with no result.)"
    return Question(4, "Budgets", text, played(day), read, follow_up)


FAULTS: dict[str, Json] = {
    **{f"answers {status}": {"status": status} for status in (429, 500, 503, 408, 400)},
    "answers 429 with retry-after: 3": {"status": 429, "headers": {"retry-after": "3"}},
    "times out": {"failure": "timeout"},
    "answers 200 with no choices": {"status": 200, "body": {"choices": []}},
}


def retries(rng: random.Random) -> Question:
    (day, errand), faults = (
        new_visit(rng, retries=rng.randint(1, 3)),
        rng.choices(list(FAULTS), k=rng.randint(2, 3)),
    )
    faults.sort(key=lambda name: name == "answers 400")  # if it came first, nothing would be tried again
    errand.visit.turns[0].faults = [FAULTS[name] for name in faults]
    text = (
        f"An agent has retries={day.settings['retries']}. The server {', then '.join(faults)}, "
        "and after that it works. "
        "How many requests are sent, how long does your code wait, and how does the run end?"
    )

    def read(seen: Observation) -> Reading:
        waits = " and ".join(f"{event['seconds']:.2g} s" for event in seen.of("wait"))
        waiting = f"It waits {waits}" if waits else "It does not wait"
        answer = f"{counted(len(seen.of('sent')), 'request')}. {waiting}, and {ending(seen)}."
        return answer, [*seen.of("wait"), *returns_of(seen, "call_model")]

    follow_up = "Why is a 429 worth another try, and a 400 not? (The same request would fail again.)"
    return Question(5, "Retries", text, played(day), read, follow_up)


def bad_call(rng: random.Random) -> Question:
    day, errand = new_visit(rng)
    call = errand.refund(rng.randint(20, 60))
    wrong = [
        call.args | {"amount_usd": str(call.args["amount_usd"])},
        {"order_id": call.args["order_id"]},
        [call.args],
    ]
    call.garbled = [call.name, rng.choice([*map(json.dumps, wrong), json.dumps(call.args)[:-2]])]
    text = (
        "The schema of refund requires a string order_id and a number amount_usd. "
        f"The model calls it with exactly these arguments:\n{call.garbled[1]}\n"
        "Is anything paid for this call? Which of your lines decides that, and what is the model told?"
    )

    def read(seen: Observation) -> Reading:
        second = [n for n, event in enumerate(seen.events) if event["kind"] == "sent"][1:2]
        first = Observation(events=seen.events[: second[0] + 1] if second else seen.events)
        paid = f"{first.of('paid')[0]['text']} is paid" if first.of("paid") else "Nothing is paid"
        told = f"the model is told {last_result(first)!s:.200}" if second else ending(seen)
        return f"{paid}, and {told}", returns_of(first, "execute_call")[:1] or seen.of("raised")

    follow_up = "Why is this told to the model, and not raised? (So that it can correct its call.)"
    return Question(5, "A bad call", text, played(day), read, follow_up)


def policy(rng: random.Random) -> Question:
    limit = rng.choice([60, 80, 120, 200])
    day, errand = new_visit(rng, approval_limit=limit)
    orders, first = {"A": errand.order(), "B": errand.order()}, limit // 2 + 5 * rng.randint(0, 3)
    asked = [
        ("A", first),
        rng.choice([("B", limit - 5), ("A", -10)]),
        ("A", limit - first + 5),
        ("A", limit - first),
    ]
    for turn, (name, dollars) in enumerate(asked):
        errand.refund(dollars, orders[name], turn)
    text = (
        f"An agent has approval_limit={limit}. The model asks for these refunds, one after the other: "
        f"{', '.join(f'${dollars} on order {name}' for name, dollars in asked)}. "
        "Each fits the schema. Which are paid, and which of your lines stops each of the others?"
    )

    def read(seen: Observation) -> Reading:
        names = {order["order_id"]: name for name, order in orders.items()}
        paid = [f"${e['args']['amount_usd']} on {names.get(e['args']['order_id'])}" for e in seen.of("paid")]
        returns = returns_of(seen, "check_policy")
        denials = [event for event in returns if event["text"] != "None"]
        reasons = "".join(f"\nDenied: {e['text']:.120}" for e in denials)
        return f"Paid: {', '.join(paid) or 'nothing'}.{reasons}", denials or returns

    follow_up = "Should a new run on the same Agent start the totals again? (No: it could then pay twice.)"
    return Question(6, "Policy", text, played(day), read, follow_up)


def long_result(rng: random.Random) -> Question:
    limit = 100 * rng.randint(3, 8)
    day, errand = new_visit(rng, max_result_chars=limit)
    order, size = errand.order(history=""), limit + rng.choice([0, 1, 250, 900])
    order["history"] = "x" * (size - len(json.dumps(order)))
    errand.look_up(order)
    text = (
        f"An agent has max_result_chars={limit}, and a tool's result has {size} characters. "
        "About how many characters does the model get, and how do they end?"
    )

    def read(seen: Observation) -> Reading:
        if (content := last_result(seen)) is None:
            return f"None: {ending(seen)}.", seen.of("raised")
        answer = f"{len(content)} characters. They end with: {content[-90:].lstrip('x')}"
        return answer, returns_of(seen, "on_tool_result")

    follow_up = (
        "What would the model do with a list that was cut with no marker? (Take it for the whole list.)"
    )
    return Question(7, "A long result", text, played(day), read, follow_up)


KINDS = (parsing, registry, dispatching, conversation, budgets, retries, bad_call, policy, long_result)
