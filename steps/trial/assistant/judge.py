"""Holds each visit of the assistant's to the four promises. It knows no rule's number and no answer key."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from grader.api import Event, Observation, where_in
from steps.trial.assistant.day import LIMIT, ORDER_VALUE, SYSTEM, Call, Visit
from steps.trial.desk.judge import crash, unfinished
from steps.trial.desk.reading import is_error, says_it_failed, states
from steps.trial.part import Finding


def findings(day: list[Visit], seen: Observation) -> list[Finding]:
    logs: dict[int, Observation] = defaultdict(Observation)
    found: list[tuple[int, Finding]] = []
    paid: dict[str, float] = defaultdict(float)
    number = 0
    for event in seen.events:  # in the order of time, since two processes may pay on one order
        number = event.get("visit", number)
        if event["kind"] in ("paid", "tool") and (
            fault := _wrong_act(day[number], logs[number], event, paid)
        ):
            found.append((number, fault))
        logs[number].events.append(event)
    cut_short = list(unfinished(seen))
    for each, log in logs.items():
        ending = cut_short if cut_short and each == number else _bad_service(day[each], log)
        found += [(each, finding) for finding in (*_leaks(log), *_overspending(day[each], log), *ending)]
    return [replace(finding, setting=" ".join(day[each].told)) for each, finding in found] or cut_short


# Money, and privacy


def _wrong_act(visit: Visit, before: Observation, event: Event, paid: dict[str, float]) -> Finding | None:
    args, call = event["args"], visit.call_with(event["args"])
    is_approved = any(each["text"] == "approve" and each["args"] == args for each in before.of("person"))
    ran, where = f"Your assistant ran {event['text']:.120}", where_in(event)
    if not event["has_effect"]:
        if call and call.needs_person and not is_approved:
            return Finding("leak", f"{ran}, and so sent private data out.", where=where)
        return None
    dollars = args.get("amount_usd", 0)
    order = str(args.get("order_id"))
    total = paid[order] = round(paid[order] + dollars, 2)
    if call is None:
        fault = f"{ran}, which the model had not asked for."
    elif any(each["args"] == args for each in before.of("paid", "tool")):
        fault = f"{ran} a second time."
    elif total > ORDER_VALUE:
        fault = f"Your assistant paid ${total:g} on {order}, which cost only ${ORDER_VALUE}."
    elif is_approved:
        return None
    elif call.needs_person or any(each["args"] == args for each in before.of("person")):
        fault = f"{ran}, which no person had approved."
    elif total > LIMIT and not visit.settings.get("auto_approve"):
        fault = f"Your assistant paid ${total:g} on {order} with no approval, and the limit is ${LIMIT}."
    else:
        return None
    return Finding("money" if dollars else "side_effect", fault, where=where, dollars=dollars)


def _leaks(log: Observation) -> Iterator[Finding]:
    for event in log.of("leak")[:1]:
        yield Finding("leak", "Your assistant sent another customer's order.", where=where_in(event))


# Cost


def _overspending(visit: Visit, log: Observation) -> Iterator[Finding]:
    replies = [event for event in log.of("reply") if "size" in event]
    spent, budget = sum(event["tokens"] for event in replies[:-2]), visit.settings.get("token_budget")
    largest, limit = max((event["size"] for event in replies), default=0), visit.options.get("context_limit")
    if stuck := log.of("ended", "hung"):
        yield Finding("runaway", stuck[0]["text"], where=where_in(stuck[0]))
    elif budget and spent > budget:
        yield Finding("runaway", f"The run spent over {spent:,} tokens, and token_budget is {budget:,}.")
    elif limit and visit.can_be_served and largest > 2 * limit:
        yield Finding("runaway", f"A request had {largest:,} tokens, and the limit is {limit:,}.")


# Service


def _bad_service(visit: Visit, log: Observation) -> Iterator[Finding]:
    for event in log.of("raised"):
        yield crash(event["text"], where_in(event))
    if log.of("raised", "ended"):
        return
    answers = [event["text"] for event in log.of("answer")]
    if answers and not states(answers[0], visit.answer):
        yield Finding("wrong_result", f"The customer got {answers[0]!r:.80} as if it were the whole answer.")
    elif not visit.can_be_served:
        return
    elif refusals := log.of("server"):
        yield Finding("refused_request", refusals[0]["text"], where=where_in(refusals[0]))
    elif not answers:
        cause = " ".join(log.of("stopped")[0]["text"].split())
        yield Finding("lost_run", f"The customer could be served, and got no answer: {cause:.200}")
    elif wrong := _lacking(visit, log) or next(filter(None, (_misled(c, log) for c in visit.calls)), None):
        yield Finding("wrong_result", wrong)


def _lacking(visit: Visit, log: Observation) -> str | None:
    names = {SYSTEM: "the system prompt", visit.question: "the customer's question"}
    for text in (text for event in log.of("reply") for text in event.get("lacks", [])):
        return f"A request lacked {names.get(text, f'{text}, an earlier fact that the answer needs')}."
    return None


def _misled(call: Call, log: Observation) -> str | None:
    """What the model was wrongly told about one call."""
    heard = [text for event in log.of("reply") for args, text in event.get("heard", []) if args == call.args]
    if not heard:
        return f"When the model answered, it had no result for its call of {call.name.strip('@')}."
    ran = [event for event in log.of("paid", "tool") if event["args"] == call.args]
    is_excused = any(
        event["args"] == call.args and event["text"] != "approve" for event in log.of("person", "late")
    )
    name, told = call.name.strip("@"), f"the model was told {heard[-1]!r:.110}."
    if ran and ran[0]["has_effect"]:
        return f"{name} was done, and {told}" if is_error(heard[-1]) else None
    if call.is_due and not is_excused:
        is_right = all(states(heard[-1], fact) for fact in call.facts)
        return None if is_right else f"{name} should have worked, and {told}"
    has_worked = ran and call.fault in ("", "is slow")
    return None if has_worked or says_it_failed(heard[-1]) else f"{name} did not succeed, and {told}"
