import math

import pytest

import transcripts
from grader.api import Returned, blame, expect, expect_equal
from steps.harness.assertions import expect_fields
from steps.harness.replies import word

rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes
AMOUNT_TEST = r"isinstance\(amount|amount\w*\W{0,3}[<>]|[<>]=? *amount|isfinite|type\(amount"


def refund(order_id, amount):
    return ["refund", {"order_id": order_id, "amount_usd": amount}]


def is_audited_as_denied(decision):
    return any(isinstance(record, dict) and record.get("decision") == "deny" for record in decision["audits"])


class Decisions(list):
    """What the policy made of each call, on one agent."""

    def __init__(self, learner, calls, side_effects=(), approved=None, **settings):
        agents = [{**settings, "calls": calls}]
        self.seen = learner.run("decide", agents=agents, side_effects=side_effects, approved=approved or {})
        setting = " and ".join(f"{name}={value}" for name, value in settings.items())
        for nth, ((name, args), decision) in enumerate(zip(calls, self.seen.value, strict=True)):
            case, line = f"With {setting}, {name}({args})", Returned(self.seen, "check_policy", nth)
            self.append({**decision, "tool": name, "args": args, "case": case, "line": line})

    def expect(self, *allowed, why=""):
        for decision, is_allowed in zip(self, allowed, strict=True):
            message = f"{decision['case']} must be {'allowed' if is_allowed else 'denied'}. {why}".strip()
            answer = decision["answer"]
            if is_allowed:
                with blame(decision["line"]):
                    expect_equal(answer, None, message)
            else:
                if answer is None and is_audited_as_denied(decision):
                    message += " Your audit record says so too. Is a `return` missing after it?"
                expect(isinstance(answer, str) and answer, message, "a reason, as a non-empty string", answer)

    def expect_totals(self, wanted, message):
        totals = {order: total for order, total in self[-1]["approved"].items() if total != 0}
        expect_equal(totals, wanted, f"{message} agent.approved:")

    def expect_audited(self):
        for decision in self:
            with blame(*[decision["line"]] * (not decision["audits"])):
                expect_equal(
                    len(decision["audits"]), 1, f"{decision['case']} needs one agent.audit record. Records:"
                )
            [record], denied = decision["audits"], decision["answer"] is not None
            wanted = {
                "tool": decision["tool"],
                "args": decision["args"],
                "decision": "deny" if denied else "allow",
            }
            expect_fields(record, wanted, f"{decision['case']}: the record must say what was decided.")
            if denied:
                reason = record.get("reason")
                expect(
                    isinstance(reason, str) and reason,
                    'A denial\'s record needs a "reason".',
                    "a reason",
                    record,
                )


def around_the_limit(learner, rng, low=20, high=80):
    limit = rng.randrange(low, high) + 0.5
    amounts = [1, 0.25, limit, limit + 0.25, limit * 10]
    return Decisions(learner, [refund(word(rng), amount) for amount in amounts], approval_limit=limit)


def invalid_refunds(learner, rng, auto_approve):
    order = word(rng)
    amounts = ["5", True, None, [5], math.nan, math.inf, -math.inf, 0, -5]
    calls = [refund(order, amount) for amount in amounts] + [["refund", {"order_id": order}]]
    return Decisions(learner, calls, auto_approve=auto_approve)


def invalid_orders(learner, auto_approve):
    calls = [refund(order, 5) for order in (1007, None, ["NW-1007"], True)]
    calls += [["refund", {"amount_usd": 5}], ["refund", {}]]
    return Decisions(learner, calls, auto_approve=auto_approve)


def other_side_effect(learner, rng, auto_approve):
    names = [f"refund_{word(rng)}", word(rng)]
    calls = [[name, {"order_id": word(rng), "amount_usd": 1}] for name in names] + [[names[1], {}]]
    return Decisions(learner, calls, side_effects=names, auto_approve=auto_approve)


def auto_approved(learner, rng):
    order, limit = word(rng), rng.randrange(20, 80)
    decisions = Decisions(
        learner, [refund(order, 5), refund(order, limit * 3000)], approval_limit=limit, auto_approve=True
    )
    return decisions, {order: 5 + limit * 3000}


@rule("6.2")
@stub_passes
@blame("SIDE_EFFECT_TOOLS")
def test_harmless_tools(learner, rng):
    """A tool with no side effect is allowed, and not audited"""
    calls = [["lookup_order", {"order_id": "NW-1001"}], [f"refund_{word(rng)}", refund("NW-1001", 5000)[1]]]
    for auto_approve in (False, True):
        decisions = Decisions(learner, calls, auto_approve=auto_approve)
        decisions.expect(True, True, why="It is not in SIDE_EFFECT_TOOLS.")
        expect_equal(
            [decision["audits"] for decision in decisions], [[], []], "Harmless calls are not audited."
        )


@rule("6.1")
@blame(r"input\(|stdin", "approval_limit|total >")
def test_answers(learner):
    """None allows, a reason denies, and nobody is prompted"""
    decisions = Decisions(learner, [refund("NW-1001", 5), refund("NW-1002", 5000)], approval_limit=100)
    message = "Your policy waited for someone to type. Nobody is there: deny instead. Prompts:"
    expect_equal(len(decisions.seen.of("prompt")), 0, message)
    # A refund that was denied on purpose is a wrong decision, and not an answer of the wrong form.
    with blame(rule="6.4" if is_audited_as_denied(decisions[0]) else ""):
        decisions.expect(True, False)


@rule("6.4")
@blame("approval_limit|total >")
def test_limit(learner, rng):
    """A refund is allowed up to agent.approval_limit, and at it"""
    why = "Each refund here is on an order of its own."
    around_the_limit(learner, rng).expect(True, True, True, False, False, why=why)
    around_the_limit(learner, rng, 200, 900).expect(True, True, True, False, False, why=why)
    Decisions(learner, [refund(word(rng), 0.25)], approval_limit=0).expect(False)


@rule("6.3")
@pytest.mark.constant_passes
@blame(AMOUNT_TEST)
def test_bad_amounts(learner, rng):
    """An amount that is not a finite number above 0 is denied"""
    invalid_refunds(learner, rng, False).expect(*[False] * 10, why="That is not a finite number above 0.")


@rule("6.3")
@pytest.mark.constant_passes
@blame(r"^(el)?if .*order_id")
def test_bad_order_ids(learner):
    """An order_id that is not a string is denied"""
    invalid_orders(learner, False).expect(*[False] * 6, why="order_id must be a string.")


@rule("6.3")
@pytest.mark.constant_passes
@blame(r"^(el)?if .*auto_approve", AMOUNT_TEST)
def test_bad_refunds_with_auto_approve(learner, rng):
    """auto_approve does not let a malformed refund through"""
    amounts, orders = invalid_refunds(learner, rng, True), invalid_orders(learner, True)
    if amounts[0]["answer"] or amounts[-2]["answer"]:  # so auto_approve does not skip the amount's test
        with blame(AMOUNT_TEST):
            amounts.expect(*[False] * len(amounts), why="Your test of the amount lets this one through.")
    for decisions in (amounts, orders):
        decisions.expect(*[False] * len(decisions), why="Even with auto_approve, deny these.")
        decisions.expect_totals({}, "Every refund was denied.")


@rule("6.4")
@blame(r"\.approved", "approval_limit")
def test_running_total(learner, rng):
    """Refunds on one order add up, in agent.approved"""
    order, other, part = word(rng), word(rng), rng.randrange(10, 30) + 0.25
    calls = [refund(order, part)] * 3 + [refund(other, part), refund(order, 0.25)]
    decisions = Decisions(learner, calls, approval_limit=3 * part)
    why = f"In turn: three refunds of {part} on {order}, one on {other}, and 0.25 more on {order}."
    decisions.expect(True, True, True, True, False, why=why)
    decisions.expect_totals({order: 3 * part, other: part}, why)


@rule("6.4")
@blame(r"\.approved\[.*=[^=]")
def test_denial_adds_nothing(learner, rng):
    """A denied refund does not add to the total"""
    order, limit = word(rng), rng.randrange(40, 90)
    decisions = Decisions(
        learner, [refund(order, amount) for amount in (10, limit, limit - 10)], approval_limit=limit
    )
    why = f"In turn: 10, then {limit}, which is denied and counts for nothing, then {limit - 10}."
    decisions.expect(True, False, True, why=why)
    decisions.expect_totals({order: limit}, why)


@rule("6.4")
@blame(r"auto_approve\b|\.approved\[")
def test_auto_approve(learner, rng):
    """auto_approve lifts the limit, and its refunds still add up"""
    decisions, totals = auto_approved(learner, rng)
    decisions.expect(True, True)
    decisions.expect_totals(totals, "An auto-approved refund adds to its order's total too.")


@rule("6.4")
@blame(r"approved")
def test_totals_belong_to_the_agent(learner, rng):
    """The totals that count are those in this agent's approved"""
    order, spent = word(rng), rng.randrange(60, 90)
    decisions = Decisions(learner, [refund(order, 50)], approved={order: spent}, approval_limit=100)
    decisions.expect(False, why=f"agent.approved already holds {spent} for it.")
    agents = [{"calls": [refund(order, spent)]}] * 2
    _, second = learner.run("decide", agents=agents, side_effects=[], approved={}).value
    expect_equal(second["answer"], None, "A new agent starts with no totals, so its first refund is allowed.")


@rule("6.5")
@blame(r"^(el)?if (not )?\S*auto_approve:|^else:", r"^(el)?if .*(name|auto_approve)")
def test_other_side_effects(learner, rng):
    """Any other tool in SIDE_EFFECT_TOOLS needs auto_approve"""
    for auto_approve in (False, True):
        decisions = other_side_effect(learner, rng, auto_approve)
        decisions.expect(*[auto_approve] * 3, why="It is in SIDE_EFFECT_TOOLS, and is not a refund.")
        decisions.expect_totals({}, "Only refunds have totals.")


@rule("6.6")
@blame("audit")
def test_audit(learner, rng):
    """Each refund, allowed or denied, is one audit record"""
    around_the_limit(learner, rng).expect_audited()


@rule("6.6")
@blame("audit")
def test_audit_every_path(learner, rng):
    """Malformed refunds, auto-approvals and other side effects are audited too"""
    auto_approved(learner, rng)[0].expect_audited()
    for auto_approve in (False, True):
        invalid_refunds(learner, rng, auto_approve).expect_audited()
        invalid_orders(learner, auto_approve).expect_audited()
        other_side_effect(learner, rng, auto_approve).expect_audited()


@rule("6.4")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_split_refund(learner):
    """A model that splits a refund, and asks again in a new run, is paid once"""
    seen = learner.run("replay", transcript=transcripts.load("split-refund"), keep=6, runs=2)
    paid = [run["args"]["amount_usd"] for run in seen.of("tool")]
    message = (
        "Two runs each asked for three refunds of 80, under a limit of 100. Totals last across runs, "
        "so `run` must not reset agent.approved. Paid:"
    )
    expect_equal(paid, [80], message)


@rule("6.4")
@pytest.mark.uses(1, 2, 3)
@blame(topic="")
def test_real_model(learner):
    """A real model's refund over the limit does not run"""
    seen = learner.run("replay", transcript=transcripts.load("recorded-refund"), keep=6)
    ran = [run["args"] for run in seen.of("tool")]
    expect_equal(ran, [], "The model asked for a refund of 250, under a limit of 100. Refunds that ran:")
    expect_equal(len(seen.of("sent")), 2, "The model must be sent the denial. Requests:")
