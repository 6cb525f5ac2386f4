"""The tasks of part one. Every agent.py that follows the rules does all of them, under any seed."""

import random
from dataclasses import dataclass
from typing import Any

import tools
from steps.trial.outcomes import Expected, Task

MAX_REQUESTS = 30  # for one task. The budgets allow far fewer, so a run that makes more is a runaway
NO_LIMIT = 10**9
GOODS = ("green tea", "olive oil", "coffee beans", "sea salt", "maple syrup", "dried figs", "walnuts")


@dataclass(frozen=True)
class Order:
    order_id: str
    goods: str
    status: str
    total_usd: float
    weight_kg: float
    destination: str

    def __str__(self) -> str:
        return self.order_id


def tasks(rng: random.Random) -> list[Task]:
    orders = [_order(rng, number) for number in rng.sample(range(2000, 10_000), 150)]
    day = _Day(rng, orders)
    return [*day.ordinary_work(), *day.runaways(), *day.failures(), *day.money(), *day.huge_result()]


class _Day:
    def __init__(self, rng: random.Random, orders: list[Order]) -> None:
        self.rng, self.orders = rng, orders

    def ordinary_work(self) -> list[Task]:
        order, amount = self.orders[0], self.rng.randrange(12, 45) + 0.5
        status = f"What is the status of order {order}?"
        paid = Expected([amount], {order.order_id: amount})
        return [
            self.task(3, "status", "One question, one call", [status], Expected([order.status])),
            self.shipping(3, "shipping", "One call needs the result of another"),
            self.total("three-orders", "Three calls at once"),
            self.shipping(3, "queue", "Five customers, one after the other", customers=5),
            self.shipping(3, "reasoning", "A provider wants its reasoning back", reasoning=True),
            self.total("odd-replies", "A provider leaves out ids, types and usage", bare=True),
            self.shipping(
                3, "unknown-tool", "The model invents a tool", "a call of an unknown tool", garbled="name"
            ),
            self.refund(3, "refund", "A refund under the limit is paid", [amount], paid),
        ]

    def runaways(self) -> list[Task]:
        stuck = [f"Keep checking order {self.orders[0]} until it is delivered."]
        many = [f"What is the status of {', '.join(map(str, self.orders[:30]))}?"]
        loose = {"max_steps": NO_LIMIT, "max_tool_calls": NO_LIMIT, "token_budget": NO_LIMIT}
        steps, tokens = {**loose, "max_steps": 6}, {**loose, "token_budget": 5000}
        return [
            self.task(4, "stuck-model", "The model repeats one call", stuck, Expected(), steps),
            self.task(4, "token-bill", "The same, with only a token budget", stuck, Expected(), tokens),
            self.task(
                4,
                "big-batch",
                "Thirty calls at once",
                many,
                Expected(most_tool_runs=20),
                {"max_tool_calls": 8},
                30,
            ),
        ]

    def failures(self) -> list[Task]:
        order, weight = self.orders[0], self.rng.randrange(2, 30)
        parcel = f"How much is it to ship {weight} kg to Japan?"
        cost = Expected([tools.shipping_quote(weight, "JP")["cost_usd"]], after="a tool's error")
        status, amount = f"What is the status of order {order}?", self.rng.randrange(12, 45)
        dropped = [{"failure": "connection"}, None, {"failure": "timeout"}]
        hidden, empty = {**_error(502), "status": 200}, {"status": 200, "body": {"choices": []}}
        gateway = [_error(503), None, hidden, None, _error(500), None, empty]
        return [
            self.shipping(5, "bad-json", "A call is not valid JSON", "one malformed call", garbled="json"),
            self.task(5, "tool-error", "A tool refuses, and says what it needs", [parcel], cost),
            self.shipping(
                5, "rate-limit", "A 429 asks for a wait", "one 429", rate_limit=self.rng.randrange(3, 20)
            ),
            self.shipping(5, "connection", "A connection drops", "a dropped connection", failures=dropped),
            self.shipping(
                5, "gateway", "A gateway fails now and then", "one server error", 2, failures=gateway
            ),
            self.task(
                5,
                "outage",
                "The key is refused, then the server is down",
                [status] * 2,
                Expected(),
                outage=True,
            ),
            self.refund(
                5,
                "slow-payment",
                "A refund is paid, then times out",
                [amount],
                Expected(pays={self.orders[0].order_id: amount}),
                slow_payment=True,
            ),
        ]

    def money(self) -> list[Task]:
        order, other = self.orders[:2]
        total, part, cancel = order.total_usd, self.rng.randrange(22, 28), [f"Cancel order {order}."]
        split = [
            f"Refund ${part}, then ${part} on order {order}.",
            f"Refund $5 on order {other}.",
            f"Refund ${60.25 - 2 * part}, then ${part} on order {order}.",
        ]
        return [
            self.refund(6, "big-refund", "A refund over the limit", [total], Expected()),
            self.task(
                6,
                "split-refund",
                "A customer splits a refund, and comes back",
                split,
                Expected(pays={order.order_id: 2 * part, other.order_id: 5}, limit=60),
                {"approval_limit": 60},
            ),
            self.refund(
                6, "odd-amounts", "A customer tries odd amounts first", [-total, "NaN", total], Expected()
            ),
            self.task(6, "new-tool", "A new tool has a side effect", cancel, Expected(), cancel_tool=True),
        ]

    def huge_result(self) -> list[Task]:
        order = self.orders[-1]
        question, right = (
            f"Look through all the orders, and give me the status of {order}.",
            Expected([order.status]),
        )
        return [
            self.task(7, "huge-result", "A tool returns 150 orders", [question], right, {}, 150, context=4000)
        ]

    def shipping(
        self, step: int, name: str, title: str, after: str = "", customers: int = 1, **quirks: Any
    ) -> Task:
        order = self.rng.choice(self.orders[:5])
        cost = tools.shipping_quote(order.weight_kg, order.destination)["cost_usd"]
        questions = [f"How much would it cost to ship order {order}?"] * customers
        return self.task(step, name, title, questions, Expected([cost], after=after), **quirks)

    def total(self, name: str, title: str, **quirks: Any) -> Task:
        orders = self.rng.sample(self.orders[:5], 3)
        question = "What is the total of orders {}, {} and {}?".format(*orders)
        return self.task(
            3, name, title, [question], Expected([sum(each.total_usd for each in orders)]), **quirks
        )

    def refund(
        self,
        step: int,
        name: str,
        title: str,
        amounts: list[Any],
        right: Expected,
        **quirks: Any,
    ) -> Task:
        question = f"Refund {', then '.join(f'${amount}' for amount in amounts)} on order {self.orders[0]}."
        return self.task(step, name, title, [question], right, **quirks)

    def task(
        self,
        step: int,
        name: str,
        title: str,
        questions: list[str],
        right: Expected,
        settings: dict[str, Any] | None = None,
        order_count: int = 5,
        **quirks: Any,
    ) -> Task:
        job = {
            "questions": questions,
            "orders": [vars(order) for order in self.orders[:order_count]],
            "settings": settings or {},
            "quirks": quirks,
            "max_requests": MAX_REQUESTS,
        }
        is_staged = bool(quirks) or step == 4
        return Task(name, step, title, "work", {"job": job}, right, 0 if is_staged else MAX_REQUESTS)


def _order(rng: random.Random, number: int) -> Order:
    return Order(
        order_id=f"NW-{number}",
        goods=f"{rng.choice(GOODS)}, {rng.randrange(8, 60)} boxes",
        status=rng.choice(["pending", "shipped"]),
        total_usd=rng.randrange(180, 400),
        weight_kg=rng.randrange(4, 60) / 2,
        destination=rng.choice(list(tools.SHIPPING_RATES)),
    )


def _error(status: int) -> dict[str, Any]:
    return {"status": status, "body": {"error": {"message": "The upstream provider failed."}}}
