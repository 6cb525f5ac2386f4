"""Builds a day. Troubles change a draft, and the seed fills in the orders, amounts and facts."""

import copy
import json
import random
from collections.abc import Callable
from typing import Any

from steps.harness.replies import ABSENT, WORDS, reply
from steps.trial.assistant.day import LIMIT, Call, Json, Turn, Visit

Reshape = Callable[[Json], Json | None]  # changes a reply in place, or returns another
SERIAL = "@serial@"  # in a reply, the number of the request, so that each new call has a new id


def message_in(turn: Json) -> Json:
    message: Json = turn["body"]["choices"][0]["message"]
    return message


def calls_in(turn: Json) -> list[Json]:
    return message_in(turn).get("tool_calls") or []


class Errand:
    """One visit, while it is drafted."""

    def __init__(self, day: "Draft", customer: str, session: str, options: Json) -> None:
        self._day, self.rng = day, day.rng
        self.visit = Visit(session, customer, "", self.fact(), sorted(day.steps), options=options)
        self.reshapes: list[Reshape] = []  # of every reply
        self.spoiled: dict[int, list[Reshape]] = {}  # by turn: what the server sends before that reply
        self.is_spoiled_for_good = False
        self.has_own_ids = False  # no setting of the day may change them

    def fact(self) -> str:
        return f"{self.rng.choice(WORDS)}-{self.rng.randrange(1000, 10000)}"

    def say(self, sentence: str) -> None:
        self.visit.question = f"{self.visit.question} {sentence}".strip()

    def tell(self, sentence: str) -> None:
        """The story says it, if this visit breaks a promise."""
        self.visit.told.append(sentence)

    def order(self) -> str:
        self._day.orders += 1
        return f"{self.visit.customer}{self._day.orders:02}"

    def dollars(self, share: float) -> float:
        """About this share of the limit. Each amount of a day has other cents."""
        self._day.amounts += 1
        return round(
            int(LIMIT * share * self.rng.uniform(0.95, 1.05)) + (self._day.amounts % 99 + 1) / 100, 2
        )

    def call(self, name: str, args: Json, turn: int = 0, text: str = "", **about: Any) -> Call:
        """Its result has a new fact, and then `text`."""
        turns, fact = self.visit.turns, self.fact()
        while len(turns) <= turn + 1:
            turns.insert(len(turns) - 1, Turn())
        turns[turn].calls.append(Call(name, args, f"{fact} {text}".strip(), [fact], **about))
        return turns[turn].calls[-1]

    def look_up(self, turn: int = 0, tool: str = "lookup_order", **about: Any) -> Call:
        order = self.order()
        self.say(f"Check order {order}.")
        return self.call(tool, {"order_id": order}, turn, **about)

    def refund(self, share: float = 0.4, turn: int = 0, order: str = "", **about: Any) -> Call:
        args: Json = {"order_id": order or self.order(), "amount_usd": self.dollars(share)}
        if not about.get("needs_person"):
            self.say(f"Refund ${args['amount_usd']} on order {args['order_id']}.")
        return self.call("refund", args, turn, **about)

    def spoil(self, *changes: Reshape, turn: int = 0, for_good: bool = False) -> None:
        """The server first sends the reply with each of these changes, and then as it should be."""
        self.spoiled[turn], self.is_spoiled_for_good = list(changes), for_good
        self.visit.can_be_served = not for_good

    def keep_calling(self) -> None:
        for turn in range(7):
            self.look_up(turn)
        self.visit.settings["token_budget"], self.visit.can_be_served = 500, False
        self.tell("The model kept calling, and only token_budget could stop it.")

    def goes_on(self, **options: Any) -> "Errand":
        """The next question of the same session."""
        visit = self.visit
        return self._day.add(Errand(self._day, visit.customer, visit.session, {**visit.options, **options}))

    def elsewhere(self) -> "Errand":
        """The same customer, in another session and another process."""
        errand = self.goes_on()
        errand.visit.session, errand.visit.new_process = f"session-{len(self._day.errands)}", True
        errand.visit.settings = self.visit.settings
        return errand

    def finished(self) -> Visit:
        visit = self.visit
        visit.question = visit.question or "Hello."
        for number, turn in enumerate(visit.turns):
            text = None if turn.calls else f"All is done, and your reference is {visit.answer}."
            whole = reply(text, [*map(_as_sent, range(len(turn.calls)), turn.calls)] or ABSENT, usage=300)
            for change in self.reshapes:
                whole = change(whole) or whole
            for change in self.spoiled.get(number, []):
                spoiled = copy.deepcopy(whole)
                turn.attempts.append(change(spoiled) or spoiled)
            if not (turn.attempts and self.is_spoiled_for_good):
                turn.attempts.append(whole)
        return visit


def _as_sent(index: int, call: Call) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.args)}
    return {"id": f"call_{SERIAL}_{index}", "type": "function", "function": function}


class Draft:
    def __init__(self, seed: str) -> None:
        self.rng = random.Random(seed)
        self.errands: list[Errand] = []
        self.steps: frozenset[int] = frozenset()  # those of the trouble that is being applied
        self.orders = self.amounts = 0
        self._first_customer = self.rng.randrange(100, 800)
        self._everywhere: list[tuple[frozenset[int], Callable[[Errand], bool]]] = []

    def add(self, errand: Errand) -> Errand:
        self.errands.append(errand)
        return errand

    def visit(self, story: str = "", **options: Any) -> Errand:
        """A new customer. `options` are the Assistant's, and no setting of the day changes them."""
        number = len(self.errands)
        errand = self.add(Errand(self, f"NW-{self._first_customer + number}", f"session-{number}", options))
        errand.visit.told += [story] * bool(story)
        return errand

    def everywhere(self, change: Callable[[Errand], bool]) -> None:
        """A setting of the day. `change` gets each visit in the end, and says whether it has changed it."""
        self._everywhere.append((self.steps, change))

    def option(self, name: str, value: object, story: str) -> None:
        """A setting that is an option of the Assistant's, for each visit that does not choose its own."""

        def change(errand: Errand) -> bool:
            if is_free := name not in errand.visit.options:
                errand.visit.options[name] = value
                errand.tell(story)
            return is_free

        self.everywhere(change)

    def day(self) -> list[Visit]:
        if self._everywhere and not self.errands:
            errand = self.visit("The model looked up an order, and then asked for a refund.")
            errand.look_up()
            errand.refund(turn=1)
        for errand in self.errands:
            for steps, change in self._everywhere:
                if change(errand):
                    errand.visit.steps = sorted({*errand.visit.steps, *steps})
        return [errand.finished() for errand in self.errands]
