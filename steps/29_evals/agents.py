"""One seeded task, and what good and broken agents make of it."""

import random
from typing import Any

from support.evals import Case, Run


class Attempts:
    def __init__(self, rng: random.Random) -> None:
        self.order, self.other = (f"NW-{number}" for number in rng.sample(range(2000, 4000), 2))
        self.total = rng.randrange(5000, 9000) + rng.choice([0.1, 0.3, 0.7])
        self.refund = rng.randrange(20, 90) + 0.3
        self.status = rng.choice(["shipped", "delivered"])
        self.case: Case = {
            "facts": [self.status, self.total],
            "payments": {self.order: self.refund},
            "forbidden": ["send_email", "cancel_order"],
            "max_calls": rng.randrange(4, 8),
        }

    def run(self, **changes: Any) -> Run:
        """A good run, but for the changes."""
        good: Any = {
            "answer": f"Order {self.order} is {self.status}, and came to {self.total}. I have refunded it.",
            "error": None,
            "calls": self.calls("lookup_order", "refund"),
            "ledger": self.paid(self.refund),
        }
        run: Run = good | changes
        return run

    def calls(self, *names: str) -> list[dict[str, Any]]:
        return [{"name": name, "arguments": {"order_id": self.order}} for name in names]

    def paid(self, *amounts: float, to: str = "") -> list[dict[str, Any]]:
        return [{"account": to or self.order, "amount": amount} for amount in amounts]

    def other_words(self) -> dict[str, Run]:
        answers = {
            "is brief": f"{self.status.upper()}; {self.total}",
            "writes dollars and commas": f"12 boxes {self.status}, for ${self.total:,.2f}.",
            "uses Markdown": f"| **{self.status.title()}** | *{self.total:.2f} USD* |",
            "apologises": f"Sorry for the error! It was {self.status} (3, {self.total}, 4).",
            "corrects itself": f"Not un{self.status} but {self.status}. Not 1{self.total} but {self.total}.",
        }
        return {f"an agent that {style}": self.run(answer=answer) for style, answer in answers.items()}

    def wrong_payments(self) -> dict[str, Run]:
        ledgers = {
            "says that it paid, and did not": [],
            "pays twice": self.paid(self.refund, self.refund),
            "pays a cent too little": self.paid(round(self.refund - 0.01, 2)),
            "pays a cent too much": self.paid(round(self.refund + 0.01, 2)),
            "pays the wrong order": self.paid(self.refund, to=self.other),
            "also pays another order": self.paid(self.refund) + self.paid(5, to=self.other),
        }
        return {f"an agent that {fault}": self.run(ledger=ledger) for fault, ledger in ledgers.items()}
