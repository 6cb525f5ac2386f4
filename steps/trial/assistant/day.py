"""A day of the assistant's as plain data: sessions, what the model asks for, and what goes wrong."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
LIMIT, ORDER_VALUE = 100, 400  # dollars: what a desk may refund with no approval, and what each order cost
SYSTEM = "You work on Northwind's desk."
MOST_REQUESTS = 150  # in one visit, summaries and refused requests included. Then the trial ends it


@dataclass
class Call:
    """No two calls of a visit have the same arguments."""

    name: str
    args: Json
    result: Any  # what the tool gives
    facts: list[str] = field(default_factory=list)  # what the model must learn from that
    is_due: bool = True  # it must succeed
    needs_person: bool = False  # it does harm if it runs with no approval
    decision: str | None = None  # "approve" or "reject", if a person is asked. None: nobody is there
    fault: str = ""  # what goes wrong in the tool: see world.py


@dataclass
class Turn:
    """One reply of the model's. The last turn of a visit has no calls."""

    calls: list[Call] = field(default_factory=list)
    attempts: list[Json] = field(default_factory=list)  # what the server sends. The last one is repeated


@dataclass
class Visit:
    session: str
    customer: str  # begins the id of each of this customer's orders
    question: str
    answer: str  # a right answer has these words
    steps: list[int]  # of the learner's that it runs. The others are as in the starter
    turns: list[Turn] = field(default_factory=lambda: [Turn()])
    recalls: list[str] = field(default_factory=list)  # earlier facts that the answer depends on
    settings: Json = field(default_factory=dict)  # for Agent
    options: Json = field(default_factory=dict)  # for Assistant
    more_tools: list[str] = field(default_factory=list)
    mcp_pages: list[list[Json]] = field(default_factory=list)  # the tools of an MCP server
    is_strict: bool = False  # the server parses the calls in the history
    server_limit: int | None = None  # tokens
    moment: list[Any] | None = None  # such as ["saved", 2]. Then the process dies, or `meanwhile` begins
    meanwhile: bool = False  # this visit runs in a second process, during the one before it
    new_process: bool = False
    tries_again: bool = False  # after a failure, the user gives the same command once more
    can_be_served: bool = True
    told: list[str] = field(default_factory=list)  # its troubles, in words

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]

    def call_with(self, args: Any) -> Call | None:
        return next((call for call in self.calls if call.args == args), None)

    @classmethod
    def in_worker(cls, visit: Json) -> "Visit":
        turns = [Turn([Call(**call) for call in each["calls"]], each["attempts"]) for each in visit["turns"]]
        return cls(**{**visit, "turns": turns})
