"""A day as plain data: desks, customers, what the simulated model asks for, and what goes wrong."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

Json = dict[str, Any]
Facts = list[str | float]
LISTED_ORDER = {"status": "pending", "goods": "緑茶, green tea", "total_usd": 184}  # each of a long list
MOST_REQUESTS = 40  # in one visit. Then the trial ends it
JUDGES_OWN = ("facts", "told", "can_be_served")  # the worker never gets these
DEFAULTS: Json = {  # those of the given Agent.__init__
    "max_steps": 8,
    "max_tool_calls": 20,
    "token_budget": 30000,
    "max_result_chars": 1500,
    "auto_approve": False,
    "approval_limit": 100,
    "retries": 1,
}


@dataclass
class Call:
    name: str
    arguments: str | None
    facts: Facts | None = None  # what the model must learn from the result. None: that the call failed
    garbled: list[Any] | None = None  # the name and the arguments that the model tries first

    @property
    def args(self) -> Json:
        args: Json = json.loads(self.arguments or "{}")
        return args


@dataclass
class Turn:
    """One reply of the model's, and what the server does before it. The last turn has no calls."""

    calls: list[Call] = field(default_factory=list)
    faults: list[Json] = field(default_factory=list)


@dataclass
class Style:
    """How a provider writes its replies."""

    finish_reason: str | None = None  # on every reply. None is the usual one for each
    text: str | None = None  # beside calls
    usage: int | Json | None = 300  # each reply's tokens, or else the very value to send
    has_reasoning: bool = False
    repeats_ids: bool = False
    sorts_arguments: bool = False
    has_empty_fields: bool = False  # "" and [], where others leave the field out


@dataclass
class Visit:
    desk: int
    marks: list[str]  # text that belongs to this customer alone
    question: str = ""
    orders: dict[str, Json] = field(default_factory=dict)
    listed: int = 0  # the length of what list_orders returns
    tool_faults: dict[str, Json] = field(default_factory=dict)  # by order id
    turns: list[Turn] = field(default_factory=lambda: [Turn()])
    style: Style = field(default_factory=Style)
    last_words: str | None = None  # the answer, where it does not come from the tools
    is_endless: bool = False  # the model would go on for ever, so the trial ends the run after its turns
    can_be_served: bool = True
    facts: Facts = field(default_factory=list)  # that any right answer states
    told: list[str] = field(default_factory=list)  # its troubles, in words

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]


@dataclass
class Desk:
    """One Agent."""

    settings: Json = field(default_factory=dict)
    can_refund: bool = True
    side_effects: list[str] = field(default_factory=list)  # its tools beyond the usual ones

    def __getitem__(self, setting: str) -> Any:
        return self.settings.get(setting, DEFAULTS[setting])


@dataclass
class Day:
    desks: list[Desk]
    visits: list[Visit]
    context_tokens: int | None = None

    def for_worker(self) -> Json:
        return asdict(self, dict_factory=lambda fields: {k: v for k, v in fields if k not in JUDGES_OWN})

    @classmethod
    def in_worker(cls, day: Json) -> "Day":
        visits = []
        for visit in day["visits"]:
            turns = [
                Turn([Call(**call) for call in each["calls"]], each["faults"]) for each in visit["turns"]
            ]
            visits.append(Visit(**{**visit, "turns": turns, "style": Style(**visit["style"])}))
        return cls([Desk(**desk) for desk in day["desks"]], visits, day["context_tokens"])
