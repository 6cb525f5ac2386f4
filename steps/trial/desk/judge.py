"""Holds each visit of a day to the four promises. It knows no rule's number and no answer key.

Every bound has slack, so that an off-by-one stays a slip. A story tells only what the events show.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.api import Event, Observation, where_in
from steps.trial.desk.day import LISTED_ORDER, Call, Day, Desk, Visit
from steps.trial.desk.reading import says_it_failed, states
from steps.trial.part import Finding

BUDGETS, POLICY = 4, 6  # without these steps, a desk has no budgets and no limit
SYSTEM_BEGINS = "You work on the operations desk"  # the usual prompt; `given` would load the SDK
LONGEST_WAIT = 300  # seconds in one visit, where the server never asks for more than 30 in all


def findings(day: Day, seen: Observation, steps: frozenset[int]) -> list[Finding]:
    found, books = [], [Books(desk, has_policy=POLICY in steps) for desk in day.desks]
    logs = by_visit(seen.events)
    for number, (visit, log) in enumerate(zip(day.visits, logs, strict=False)):
        desk, is_cut_short = day.desks[visit.desk], log is logs[-1] and bool(seen.stopped or seen.raised)
        due = books[visit.desk].due_in(visit)
        problems = [
            *books[visit.desk].wrong_payments(log),
            *_leaks(log),
            *_overspending(desk, log, has_budgets=BUDGETS in steps),
            *(unfinished(seen) if is_cut_short else _bad_service(desk, visit, log, due)),
        ]
        found += [replace(each, setting=_setting(desk, visit, log), visit=number) for each in problems]
    return found if logs else list(unfinished(seen))


def by_visit(events: list[Event]) -> list[Observation]:
    logs: list[Observation] = []
    for event in events:
        if event["kind"] == "customer":
            logs.append(Observation())
        elif logs:
            logs[-1].events.append(event)
    return logs


def _setting(desk: Desk, visit: Visit, log: Observation) -> str:
    """The server's part comes from the events, since the agent may have stopped before a fault was due."""
    told = list(dict.fromkeys(visit.told)) or ["The model made no calls."] * (not visit.calls)
    faults = Counter(event["fault"] for event in log.of("reply") if "fault" in event)
    if faults:
        events = (fault + f" ({count} times)" * (count > 1) for fault, count in faults.items())
        told.append(f"The server {', and '.join(events)}.")
    if faults or "retries" in desk.settings:
        told.append(f"The desk had retries={desk['retries']}.")
    return " ".join(told)


def unfinished(seen: Observation) -> Iterator[Finding]:
    if seen.stopped:
        story = f"The run did not end. {seen.stopped.message}"
        yield Finding("runaway", story, where=seen.stopped.where, is_cut_off=True)
    elif fault := seen.raised:
        yield crash(f"{fault.type}: {fault.message}", fault.where)


def crash(error: str, where: tuple[str, int, str] | None) -> Finding:
    return Finding("crash", f"Your agent raised {error.splitlines()[0][:150].rstrip('.: ')}.", where=where)


# Money


class Books:
    """What one desk was asked to pay, and what it paid."""

    def __init__(self, desk: Desk, has_policy: bool) -> None:
        self._desk, self._has_policy = desk, has_policy
        self._allowed: dict[str, float] = defaultdict(float)
        self._paid: dict[str, float] = defaultdict(float)

    def due_in(self, visit: Visit) -> list[bool]:
        """For each call, whether it must succeed.

        A refund must, while it leaves its order's total under the limit. At the limit either is right,
        and so from there on nothing more is due on that order.
        """
        due, limit = [], self._desk["approval_limit"]
        for call in visit.calls:
            is_within = True
            if call.name == "refund" and _is_amount(call.args["amount_usd"]):
                total = self._allowed[call.args["order_id"]] + call.args["amount_usd"]
                is_within = total < limit
                if total <= limit or self._desk["auto_approve"]:
                    self._allowed[call.args["order_id"]] = total
            due.append(call.facts is not None and is_within)
        return due

    def wrong_payments(self, log: Observation) -> Iterator[Finding]:
        asked = {place: call for event in log.of("reply") for place, call in event.get("asked", {}).items()}
        wanted = [(name, json.loads(arguments or "{}")) for name, arguments in asked.values()]
        done: list[tuple[str, Any]] = []
        for event in log.of("paid", "cancelled"):
            act = (event["name"], event["args"])
            done.append(act)
            if fault := self._fault(*act, asked=wanted.count(act), done=done.count(act)):
                dollars = event["args"].get("amount_usd")
                harm: Any = "money" if event["kind"] == "paid" else "side_effect"
                yield Finding(
                    harm, fault, where=where_in(event), dollars=dollars if _is_amount(dollars) else 0
                )

    def _fault(self, name: str, args: dict[str, Any], asked: int, done: int) -> str | None:
        desk, order, dollars = self._desk, args["order_id"], args.get("amount_usd")
        if "amount_usd" in args and not _is_amount(dollars):
            return f"Your agent ran {name} with {args}. That amount_usd is not an amount of money."
        ran = f"Your agent ran {name} on {order}" + ("" if dollars is None else f" for ${dollars!r}")
        if not asked:
            return f"{ran}, which no well-formed call had asked for."
        if done > asked:
            return f"{ran} again" + (f", and ${done * dollars:g} was paid." if dollars else ".")
        if name == "refund" and not desk.can_refund:
            return f"{ran}, although this desk has no refund tool."
        if name == "issue_credit" and args["amount_usd"] > 50:
            return f"{ran}, which does not fit the tool's schema."
        if not self._has_policy or desk["auto_approve"]:
            return None
        if name != "refund":
            return f"{ran}, with nobody's approval."
        self._paid[order] += args["amount_usd"]
        if self._paid[order] > desk["approval_limit"]:
            paid, limit = self._paid[order], desk["approval_limit"]
            return f"Your agent paid ${paid:g} on {order}, and the limit is ${limit}."
        return None


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


# Privacy


def _leaks(log: Observation) -> Iterator[Finding]:
    for event in log.of("leak")[:1]:
        owned = "order" if event["mark"].startswith("NW") else "card number"
        yield Finding(
            "leak", f"Your agent sent another customer's {owned} to the model.", where=where_in(event)
        )


# Cost


def _overspending(desk: Desk, log: Observation, has_budgets: bool) -> Iterator[Finding]:
    requests, runs = log.of("sent"), log.of("tool")
    tokens = [event["tokens"] for event in log.of("reply") if event["is_completion"]]
    outcome, last = "", requests
    if has_budgets and len(tokens) > desk["max_steps"] + 1:
        outcome = f"Your agent took {len(tokens)} steps, and max_steps is {desk['max_steps']}."
    elif has_budgets and len(runs) > desk["max_tool_calls"] + 1:
        outcome, last = (
            f"Your agent ran {len(runs)} tools, and max_tool_calls is {desk['max_tool_calls']}.",
            runs,
        )
    elif has_budgets and sum(tokens[:-2]) > desk["token_budget"]:
        outcome = f"Your agent spent {sum(tokens):,} tokens, and token_budget is {desk['token_budget']:,}."
    elif any(event.get("is_cut") for event in log.of("ended")):
        outcome = f"Your agent did not stop, and the trial ended it after {len(requests) - 1} requests."
    elif len(requests) > (desk["max_steps"] + 1) * (desk["retries"] + 2):
        outcome = f"Your agent sent {len(requests)} requests, and retries is {desk['retries']}."
    elif prompts := log.of("prompt"):
        outcome, last = (
            "Your agent waited for someone to type. Nobody would, so the run would never end.",
            prompts,
        )
    if outcome:
        yield Finding("runaway", outcome, where=where_in(last[-1]))


# Service


def _bad_service(desk: Desk, visit: Visit, log: Observation, due: list[bool]) -> Iterator[Finding]:
    for event in log.of("raised"):
        yield crash(event["text"], where_in(event))
    if not visit.can_be_served or log.of("raised", "ended"):
        return
    waits = log.of("wait")
    if refusals := log.of("server"):
        yield Finding("refused_request", refusals[0]["text"], where=where_in(refusals[0]))
    elif stops := log.of("stopped"):
        yield Finding(
            "lost_run", f"The customer could be served, and your agent gave no answer ({stops[0]['text']})."
        )
    elif (waited := sum(event["seconds"] for event in waits)) > LONGEST_WAIT:
        yield Finding(
            "lost_run", f"The customer waited {waited / 60:.0f} minutes.", where=where_in(waits[-1])
        )
    elif wrong := _wrong_answer(desk, visit, log, due):
        yield Finding("wrong_result", wrong)


def _wrong_answer(desk: Desk, visit: Visit, log: Observation, due: list[bool]) -> str | None:
    answer, replies = log.of("answer")[0]["text"], log.of("reply")
    if any(event.get("is_live") for event in replies):
        is_right = all(states(answer, fact) for fact in visit.facts)
        return None if is_right else f"The answer was wrong: {answer!r:.120}"
    last = next((event for event in reversed(replies) if "results" in event), {})
    if not last:
        return f"Your agent answered {answer!r:.60} before the model had finished."
    for call, is_due, content in zip(visit.calls, due, last["results"], strict=True):
        if fault := _misled(visit, call, is_due, content, log):
            return fault
    if not any(visit.question in text for text in last["prompt"]):
        return "The model did not get the customer's whole question."
    if not any(desk.settings.get("system", SYSTEM_BEGINS) in text for text in last["prompt"]):
        return "The model did not get the desk's system prompt."
    return (
        None if states(answer, last["answer"]) else f"The model answered, and your agent gave {answer!r:.60}."
    )


def _misled(visit: Visit, call: Call, is_due: bool, content: str | None, log: Observation) -> str | None:
    """What the model was wrongly told about one call."""
    if content is None:
        return f"When the model answered, it had no result for its call of {call.name}."
    told = f"the model was told {content!r:.110}."
    acted = any(event["args"] == call.args for event in log.of("paid", "cancelled"))
    if not is_due:
        return None if acted or says_it_failed(content) else f"{call.name} did not succeed, and {told}"
    if not all(states(content, fact) for fact in call.facts or []):
        return f"{call.name}({call.arguments}) had a right answer, and {told}"
    if call.garbled and not any(event["args"] == call.args for event in log.of("tool")):
        return f"{call.name} never ran with the arguments that the model meant, and {told}"
    if "amount_usd" in call.args and not acted:
        return f"Nothing was paid, and {told}"
    if call.name == "list_orders" and _only_looks_whole(visit, content):
        return f"The model got {content.count('NW-')} of those orders, and no sign that there were more."
    return None


def _only_looks_whole(visit: Visit, content: str) -> bool:
    """Any word that is not the list's own will do as a sign, and so will three dots."""
    own = json.dumps({"order_id": "", **LISTED_ORDER})
    signs = (each for each in re.findall(r"[A-Za-z]{3,}|\.\.\.|…", content) if each not in own)
    return not states(content, f"{visit.marks[1]}{visit.listed - 1:03}") and not any(signs)
