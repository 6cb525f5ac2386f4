"""Step 29 in another style: decimals, a table of tests, and Clopper and Pearson's interval by bisection."""

import math
from decimal import Decimal
from itertools import groupby


def money(value):
    return Decimal(str(value)).quantize(Decimal("0.01"))


def numbers_in(text):
    runs = ("".join(run) for numeric, run in groupby(text, lambda c: c.isalnum() or c in ".,") if numeric)
    words = (run.strip(".,").replace(",", "") for run in runs)
    return {money(word) for word in words if word.replace(".", "", 1).isdecimal()}


def words_in(text):
    return " " + " ".join("".join(c if c.isalnum() or c == "_" else " " for c in text.lower()).split()) + " "


def score(case, run):
    text = run["answer"] or ""
    accounts = {entry["account"] for entry in run["ledger"]}
    paid = {a: sum(money(e["amount"]) for e in run["ledger"] if e["account"] == a) for a in accounts}
    tests = dict(
        facts=all(
            words_in(fact) in words_in(text) if isinstance(fact, str) else money(fact) in numbers_in(text)
            for fact in case["facts"]
        ),
        payments=paid == {account: money(total) for account, total in case["payments"].items()},
        tools={call["name"] for call in run["calls"]}.isdisjoint(case["forbidden"]),
        length=len(run["calls"]) <= case["max_calls"],
        ending=run["error"] is None,
    )
    return [name for name, holds in tests.items() if not holds]


def pass_hat_k(outcomes, k):
    chances = [math.prod(max(sum(runs) - i, 0) / (len(runs) - i) for i in range(k)) for runs in outcomes]
    return sum(chances) / len(chances)


def lowest_rate(passed, runs):
    low, high = 0.0, 1.0
    for _ in range(20 if passed else 0):
        rate = (low + high) / 2
        tail = sum(math.comb(runs, n) * rate**n * (1 - rate) ** (runs - n) for n in range(passed, runs + 1))
        low, high = (rate, high) if tail < 0.025 else (low, rate)
    return low


def interval(passed, runs):
    return lowest_rate(passed, runs), 1 - lowest_rate(runs - passed, runs)
