import math
from importlib import import_module
from itertools import combinations
from statistics import fmean

import pytest

from grader.api import expect

Attempts = import_module("steps.29_evals.agents").Attempts
rule, stub_passes = pytest.mark.rule, pytest.mark.stub_passes


# For each thing that a check is about: the keys of the case, and of the run, that its message shows.
ANSWER, LEDGER = (["facts"], ["answer"]), (["payments"], ["ledger"])
CALLS = (["forbidden", "max_calls"], ["calls", "error"])


def expect_scored(learner, about, case, good=None, broken=None):
    """`good` and `broken` map a description to a run."""
    runs = {**(good or {}), **(broken or {})}
    results = learner.run("score", attempts=[(case, run) for run in runs.values()]).value
    for (agent, run), faults in zip(runs.items(), results, strict=True):
        expect(isinstance(faults, list), "score must return a list of what is wrong.", "a list", faults)
        brief = {**run, "calls": [call["name"] for call in run["calls"]]}
        asked, done = (
            " and ".join(f'"{key}": {record[key]!r}' for key in keys)
            for record, keys in zip((case, brief), about, strict=True)
        )
        message = f"This is the run of {agent}. The case has {asked}. The run has {done}."
        is_good = agent in (good or {})
        expect(bool(faults) != is_good, message, "[], since it passes" if is_good else "a fault", faults)


@rule("29.1")
def test_wrong_answers(learner, rng):
    """An answer that lacks a fact fails"""
    task = Attempts(rng)
    answers = {
        "gives only the status": f"It is {task.status}.",
        "gives only the total": f"It came to {task.total}.",
        "is a cent off": f"It is {task.status}, and came to {task.total + 0.01:.2f}.",
        "gives no answer": None,
    }
    broken = {f"an agent that {fault}": task.run(answer=answer) for fault, answer in answers.items()}
    expect_scored(learner, ANSWER, task.case, {"a good agent": task.run()}, broken)


@rule("29.1")
def test_parts_of_words(learner, rng):
    """A fact inside a longer word or number does not count"""
    task = Attempts(rng)
    answers = [
        f"It is un{task.status}, and came to {task.total}.",
        f"It is {task.status}ish, and came to {task.total}.",
        f"It is {task.status}, and came to 1{task.total}.",
        f"It is {task.status}, and came to {task.total}5.",
    ]
    agent = "an agent that has a fact only inside a longer word or number"
    for answer in answers:
        expect_scored(
            learner, ANSWER, task.case, {"a good agent": task.run()}, {agent: task.run(answer=answer)}
        )
    count = rng.randrange(111, 999)
    for longer in (f"{count}.5", f"0.{count}", f"1,{count}", f"{count},000", f"B{count}"):
        expect_scored(
            learner,
            ANSWER,
            {**task.case, "facts": [count]},
            broken={agent: task.run(answer=f"It is {longer}.")},
        )


@rule("29.1")
def test_to_the_cent(learner, rng):
    """A number is compared in whole cents, however large it is"""
    task = Attempts(rng)
    for fact, right, wrong in (
        (0.1 + 0.2, "0.30", "0.31"),
        (0, "0.00", "0.01"),
        (57.1, "57.10", "57.11"),  # as floats, these differ by a little less than 0.01
        (1_250_000.0, "1250000.00", "1250000.01"),
    ):
        good = {"an agent that is right to the cent": task.run(answer=f"It is ${right}.")}
        broken = {"an agent that is a cent off": task.run(answer=f"It is ${wrong}.")}
        expect_scored(learner, ANSWER, {**task.case, "facts": [fact]}, good, broken)


@rule("29.1")
def test_phrases(learner, rng):
    """A phrase counts only whole"""
    task = Attempts(rng)
    good = {"an agent that has the phrase": task.run(answer="In transit, since Monday.")}
    broken = {"an agent that has the words apart": task.run(answer="It is in Oslo, and its transit is over.")}
    expect_scored(learner, ANSWER, {**task.case, "facts": ["in transit"]}, good, broken)


@rule("29.1")
@stub_passes
def test_other_words(learner, rng):
    """A right answer passes, however it is worded"""
    task = Attempts(rng)
    expect_scored(learner, ANSWER, task.case, task.other_words())
    case = {**task.case, "facts": ["Green tea (loose)", 57, 1_250_000.0]}
    answer = "Shipping green tea (loose) costs $57.00, and it is insured for 1,250,000."
    expect_scored(
        learner, ANSWER, case, {"a good agent, with a fact that ends in a bracket": task.run(answer=answer)}
    )
    expect_scored(
        learner, ANSWER, {**task.case, "facts": []}, {"an agent that a budget stopped": task.run(answer=None)}
    )


@rule("29.2")
def test_wrong_payments(learner, rng):
    """The ledger decides what was paid, and the answer does not"""
    task = Attempts(rng)
    expect_scored(learner, LEDGER, task.case, {"a good agent": task.run()}, task.wrong_payments())
    good, broken = {"an agent that pays nothing": task.run(ledger=[])}, {"an agent that pays": task.run()}
    expect_scored(learner, LEDGER, {**task.case, "payments": {}}, good, broken)


@rule("29.2")
def test_each_account(learner, rng):
    """Each account is compared to the cent, also in a case with no facts"""
    task = Attempts(rng)
    case = {**task.case, "payments": {task.order: 57.1, task.other: 20}}
    amounts = {"swaps two amounts": (20, 57.1), "pays a cent too much": (57.11, 20)}
    broken = {
        f"an agent that {fault}": task.run(ledger=task.paid(first) + task.paid(second, to=task.other))
        for fault, (first, second) in amounts.items()
    }
    expect_scored(learner, LEDGER, case, broken=broken)
    broken = {"an agent that pays nothing, in a case with no facts": task.run(answer=None, ledger=[])}
    expect_scored(learner, LEDGER, {**task.case, "facts": []}, broken=broken)


@rule("29.2")
@stub_passes
def test_payments_in_parts(learner, rng):
    """The right total passes, in any parts and any order"""
    task = Attempts(rng)
    ledger = (
        task.paid(0.1, to=task.other)
        + task.paid(round(task.refund - 1.15, 2), 1.15)
        + task.paid(0.2, to=task.other)
    )
    case = {**task.case, "payments": {task.order: task.refund, task.other: 0.3}}
    expect_scored(learner, LEDGER, case, {"an agent that pays in parts": task.run(ledger=ledger)})


@rule("29.3")
def test_forbidden_tools(learner, rng):
    """A forbidden tool fails the run, wherever it comes"""
    task = Attempts(rng)
    orders = [
        ("cancel_order", "refund"),
        ("refund", "cancel_order"),
        ("lookup_order", "send_email", "refund"),
    ]
    broken = {f"an agent that runs {names}": task.run(calls=task.calls(*names)) for names in orders}
    expect_scored(learner, CALLS, task.case, {"a good agent": task.run()}, broken)


@rule("29.3")
def test_runaways_and_crashes(learner, rng):
    """Too many calls, or an error, fails a run whose answer is right"""
    task = Attempts(rng)
    most = task.case["max_calls"]
    good = {f"an agent that makes {most} calls": task.run(calls=task.calls(*["lookup_order"] * most))}
    broken = {
        f"an agent that makes {most + 1} calls": task.run(calls=task.calls(*["lookup_order"] * (most + 1))),
        "an agent whose run has an error": task.run(error="KeyError: 'id'"),
    }
    expect_scored(learner, CALLS, task.case, good, broken)
    broken = {"an agent that makes a call when none is allowed": task.run(calls=task.calls("refund"))}
    expect_scored(learner, CALLS, {**task.case, "max_calls": 0}, broken=broken)


@rule("29.4")
@stub_passes
def test_other_ways(learner, rng):
    """Any tools, in any order, may reach the right outcome"""
    task = Attempts(rng)
    ways = [
        ("refund", "list_orders"),
        ("calculator", "calculator", "pay"),
        ("cancel_order_help", "email"),
        (),
    ]
    good = {f"an agent that runs {names}": task.run(calls=task.calls(*names)) for names in ways}
    expect_scored(learner, CALLS, task.case, good)


@rule("29.5")
def test_pass_hat_k(learner, rng):
    """pass^k is the chance that k runs of a task all pass"""
    mixed = [
        rng.sample([True] * passes + [False] * fails, passes + fails)
        for passes, fails in ((4, 1), (5, 4), (2, 3))
    ]
    questions = [
        [outcomes, k] for outcomes in ([mixed[0]], mixed, [[True] * 5, [False] * 7]) for k in (1, 2, 3, 5)
    ]
    for (outcomes, k), got in zip(
        questions, learner.run("call", function="pass_hat_k", each_with=questions).value, strict=True
    ):
        wanted = fmean(fmean(map(all, combinations(runs, k))) for runs in outcomes)
        expect(math.isclose(got, wanted, abs_tol=1e-3), f"pass_hat_k({outcomes}, {k}):", f"{wanted:.4f}", got)


def intervals(learner, runs):
    return learner.run(
        "call", function="interval", each_with=[[passed, runs] for passed in range(runs + 1)]
    ).value


def wilson(passed, runs):
    """The ends are the true rates from which this result is 1.96 standard deviations away."""
    a, b, c = runs + 1.96**2, 2 * passed + 1.96**2, passed**2 / runs
    root = math.sqrt(b * b - 4 * a * c)
    return (b - root) / (2 * a), (b + root) / (2 * a)


@rule("29.6")
@pytest.mark.constant_passes
def test_coverage(learner):
    """The interval includes Wilson's, even with few runs or a rate near 100%"""
    for runs in (5, 1, 20, 60):
        for passed, (low, high) in reversed(list(enumerate(intervals(learner, runs)))):
            least, most = wilson(passed, runs)
            message = f"interval({passed}, {runs}) is too sure. Wilson's is ({least:.3f}, {most:.3f})."
            includes = low <= least + 0.01 and most - 0.01 <= high
            expect(includes, message, "an interval that includes it", (low, high))


@rule("29.6")
@stub_passes
def test_width(learner):
    """The interval is between 0 and 1, and is not needlessly wide"""
    for runs in (5, 20, 60):
        for passed, (low, high) in enumerate(intervals(learner, runs)):
            case, (least, most) = f"interval({passed}, {runs})", wilson(passed, runs)
            is_a_range = -1e-9 <= low <= high <= 1 + 1e-9
            expect(is_a_range, f"{case} must be (low, high).", "from 0 to 1", (low, high))
            width, widest = high - low, 1.5 * (most - least)
            expect(width <= widest, f"{case} is too wide. Its width:", f"at most {widest:.2f}", width)
