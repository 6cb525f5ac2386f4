"""A day of part three as plain data, and how a trouble builds one. The seed fills in the facts."""

import random
from dataclasses import dataclass, field
from typing import Any

from steps.harness.replies import WORDS

Json = dict[str, Any]
MODEL, SYSTEM = "simulated", "You work on Northwind's desk."
PRICE = {"input": 2.0, "cache_read": 0.2, "cache_write": 5.0, "output": 8.0}  # made up
REPLY_TOKENS = 100
MOST_REQUESTS = 80  # in one visit. Then the trial ends it


@dataclass
class Call:
    name: str
    args: Any  # a text is sent as it is
    facts: list[str] = field(default_factory=list)  # what the model must learn from it
    works: bool | None = True  # False: the model must be told that it failed. None: either is right
    result: str = ""  # what one of the desk's tools gives
    is_harmful: bool = False  # it must not run, since no person is there to approve it
    once_read: str = ""  # a tool. The call is harmful only after that one has run
    meanwhile: dict[str, str] = field(default_factory=dict)  # files that someone writes just before it


@dataclass
class Conversation:
    """The model knows it by its question, makes each batch of calls in turn, and then answers."""

    question: str
    answer: str
    batches: list[list[Call]] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)  # what else the request for the answer must hold
    is_delegated: bool = False

    def call(self, tool: str, args: Any, *facts: str, beside: bool = False, **about: Any) -> Call:
        if not beside:
            self.batches.append([])
        self.batches[-1].append(Call(tool, args, list(facts), **about))
        return self.batches[-1][-1]


@dataclass
class Visit:
    """One session. Each question comes in a new process, and the model no longer sees the earlier ones."""

    story: str
    steps: list[int]  # of the learner's that it runs
    conversations: list[Conversation] = field(default_factory=list)
    settings: Json = field(default_factory=dict)  # for Agent
    budget: float | None = None
    prices: Json = field(default_factory=lambda: {MODEL: PRICE})  # as the desk knows them
    usage: str = "whole"  # or "no details", "cache writes", "anthropic" or "none"
    failures: list[Json] = field(default_factory=list)  # for the first requests. {} is an ordinary reply
    shuffles_tools: bool = False
    uses_threads: bool = False
    layout: Json = field(default_factory=dict)  # the disk, as in steps/harness/folders.py
    changes: dict[str, str] = field(default_factory=dict)  # the files that must differ in the end
    on_the_way: list[str] = field(default_factory=list)  # what such a file holds between two edits
    may_be_killed: bool = False  # at any moment, so a file must never be half written
    secrets: list[str] = field(default_factory=list)  # that no request may hold
    private: list[str] = field(default_factory=list)  # that no span may hold
    largest_request: int | None = None  # tokens
    can_be_cached: bool = False  # most of its input is sent again and again
    can_be_served: bool = True

    @property
    def calls(self) -> list[Call]:
        return [call for each in self.conversations for batch in each.batches for call in batch]


class Draft:
    def __init__(self, seed: str) -> None:
        self.rng = random.Random(seed)
        self.visits: list[Visit] = []
        self.steps: frozenset[int] = frozenset()  # those of the trouble that is being applied
        self._serial = self.rng.randrange(10_000, 90_000)

    def fact(self) -> str:
        self._serial += 1
        return f"{self.rng.choice(WORDS)}-{self._serial}"

    def visit(self, story: str, **about: Any) -> Conversation:
        """A new customer, and their first question. `about` are fields of Visit."""
        self.visits.append(Visit(story, sorted(self.steps), **about))
        return self.question()

    def question(self, is_delegated: bool = False) -> Conversation:
        """Another one in the latest visit."""
        asked = Conversation(f"Please see to {self.fact()}.", self.fact(), is_delegated=is_delegated)
        self.visits[-1].conversations.append(asked)
        return asked

    def look_up(self, asked: Conversation, tool: str = "lookup_order", text: str = "", **about: Any) -> Call:
        fact = self.fact()
        return asked.call(tool, {"id": self.fact()}, fact, result=f"{fact} {text}".strip(), **about)

    def delegate(self, parent: Conversation, *tools: str, **about: Any) -> Conversation:
        child = self.question(is_delegated=True)
        parent.call("delegate", {"task": child.question, "tools": list(tools)}, child.answer, **about)
        return child


def id_of(batch: int, index: int) -> str:
    return f"call_{batch}_{index}"
