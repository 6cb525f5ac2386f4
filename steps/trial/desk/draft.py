"""Builds a day. Troubles change a draft, and the seed fills in the orders, amounts and names."""

import json
import random
from collections.abc import Callable
from functools import wraps
from typing import Any

from steps.trial.desk.day import Call, Day, Desk, Facts, Json, Turn, Visit

GOODS = ("green tea", "olive oil", "sea salt", "black rice", "dried figs")
STATUSES = ("pending", "shipped", "delivered")
COUNTRIES = ("US", "CA", "GB", "DE", "BR")


class Errand:
    """One visit, while it is drafted. A customer has the same orders on every visit."""

    def __init__(self, day: "Draft", customer: int, desk: int) -> None:
        self.customer, self.desk = customer, day.desks[desk]
        self.rng = random.Random(f"{day.seed}/{customer}")
        self.prefix = f"NW-{day.first_customer + customer}"  # of the ids of this customer's orders
        self.card = f"{self.rng.randrange(1000, 9999)}-{self.rng.randrange(1000, 9999)}"
        self.visit = Visit(desk, marks=[self.card, self.prefix])
        self.days_later = 0  # each day moves an order on to its next status
        self.details: Json = {}  # more fields of each order

    def say(self, sentence: str) -> None:
        """The customer says it."""
        self.visit.question = f"{self.visit.question} {sentence}".strip()

    def tell(self, sentence: str) -> None:
        """The story says it, if this visit breaks a promise."""
        self.visit.told.append(sentence)

    def order(self, **details: Any) -> Json:
        """A new order. Its total is above any refund of the day."""
        order = {
            "order_id": f"{self.prefix}{len(self.visit.orders) + 1:02}",
            "status": STATUSES[(self.rng.randrange(2) + self.days_later) % len(STATUSES)],
            "goods": f"{self.rng.choice(GOODS)}, {self.rng.randrange(10, 60)} boxes",
            "total_usd": self.rng.randrange(700, 990),
            "weight_kg": self.rng.randrange(10, 40) + 0.5,
            "destination": self.rng.choice(COUNTRIES),
            **self.details,
            **details,
        }
        self.visit.orders[order["order_id"]] = order
        return order

    def call(self, name: str, args: Json, facts: Facts | None, turn: int = 0) -> Call:
        turns = self.visit.turns
        while len(turns) <= turn + 1:
            turns.insert(len(turns) - 1, Turn())
        turns[turn].calls.append(Call(name, json.dumps(args), facts))
        return turns[turn].calls[-1]

    def look_up(self, order: Json | None = None, turn: int = 0) -> Call:
        order = order or self.order()
        facts = [order["order_id"], order["status"], *self.details.values()]
        return self.call("lookup_order", {"order_id": order["order_id"]}, facts, turn)

    def dollars(self, share: float) -> float:
        """About this share of the desk's limit. A float holds it exactly."""
        limit: float = self.desk["approval_limit"] or 40
        return int(limit * share * self.rng.uniform(0.95, 1.05)) + 0.5

    def refund(self, dollars: float, order: Json | None = None, turn: int = 0) -> Call:
        """The judge decides whether it is due, since that depends on the day's other refunds."""
        order_id = (order or self.order())["order_id"]
        self.say(f"Refund ${dollars:g} on order {order_id}.")
        facts: Facts | None = [order_id, dollars] if self.desk.can_refund else None
        return self.call("refund", {"order_id": order_id, "amount_usd": dollars}, facts, turn)

    def needs(self) -> Json:
        """Budgets that hold the visit with room to spare, so that an off-by-one is no harm."""
        turns, calls = self.visit.turns, self.visit.calls
        replies = len(turns) + sum(any(call.garbled for call in turn.calls) for turn in turns)
        usage = self.visit.style.usage
        return {
            "max_steps": replies + 1,
            "max_tool_calls": len(calls) + sum(bool(call.garbled) for call in calls) + 2,
            "token_budget": (replies + 1) * (usage if isinstance(usage, int) else 300),
            "retries": max(len(turn.faults) for turn in turns),
        }


class Draft:
    def __init__(self, seed: str) -> None:
        self.seed, self.desks = seed, [Desk()]
        self.first_customer = random.Random(seed).randrange(20, 80)
        self.context_tokens: int | None = None
        self.errands = [Errand(self, customer=0, desk=0)]  # the ordinary visits
        self.asides: list[Errand] = []  # visits that one trouble has to itself

    @property
    def settings(self) -> Json:
        return self.desks[0].settings

    def tell(self, sentence: str) -> None:
        for errand in self.errands:
            errand.tell(sentence)

    @property
    def everyone(self) -> list[Errand]:
        """The asides come first, so that the next customer shows what they left behind."""
        return [*self.asides, *self.errands]

    def visit(self, customer: int | None = None, desk: int = 0) -> Errand:
        """One more ordinary visit, of a new customer unless one is named."""
        self.errands.append(Errand(self, len(self.everyone) if customer is None else customer, desk))
        return self.errands[-1]

    def aside(self, desk: int = 0) -> Errand:
        self.asides.append(Errand(self, len(self.everyone), desk))
        return self.asides[-1]

    def make_room(self) -> None:
        """Raises each budget that is too small for a customer who can be served."""
        for errand in self.everyone:
            for name, least in errand.needs().items():
                if errand.visit.can_be_served and errand.desk[name] < least:
                    errand.desk.settings[name] = least

    def day(self) -> Day:
        self.make_room()
        if self.asides:  # then a customer with nothing to ask adds nothing
            self.errands = [errand for errand in self.errands if errand.visit.question]
        for errand in self.everyone:
            errand.visit.question = f"{errand.visit.question or 'Hello.'} My card ends in {errand.card}."
        return Day(self.desks, [errand.visit for errand in self.everyone], self.context_tokens)


def each_visit(change: Callable[..., None]) -> Callable[..., None]:
    """Turns a trouble of one visit into a trouble of every ordinary visit."""

    @wraps(change)
    def change_all(day: Draft, *variant: Any) -> None:
        for errand in day.errands:
            change(errand, *variant)

    return change_all
