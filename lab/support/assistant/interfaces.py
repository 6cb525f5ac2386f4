"""What the assistant in runtime/ hands to steps 22 and 23, and the exceptions that go between them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from support.replies import OUTPUT_ITEMS, Json

Message = dict[str, Any]  # in the chat completions format
ToolCall = dict[str, Any]  # one item of a message's "tool_calls"
Decision = Literal["approve", "reject", "happened", "did not happen"]
CHARS_PER_TOKEN = 4


def count_tokens(messages: list[Message]) -> int:
    """An estimate. Only the server knows the real number."""
    read = ({key: value for key, value in message.items() if key != OUTPUT_ITEMS} for message in messages)
    return sum(len(json.dumps(message)) // CHARS_PER_TOKEN for message in read)


def error(text: str) -> str:
    """The content for a call that did not run."""
    return json.dumps({"error": text, "executed": False}, ensure_ascii=False)


class ContextTooLong(Exception):
    """The server refused the request, because the conversation is too long for the model."""


class Model(Protocol):
    """Anything that answers a request. runtime/models.py has those that the assistant puts together."""

    def complete(self, request: Json) -> Json:
        """The completion for a request, both in the chat completions format. Raises Failure."""


class SummarizingModel(Protocol):
    """The model as step 22 sees it."""

    limit: int  # the most that we want to send, as count_tokens counts

    def complete(self, messages: list[Message]) -> Message:
        """The model's reply. Raises ContextTooLong."""

    def summarize(self, messages: list[Message]) -> str:
        """A short text with the facts in these messages, however many they are."""


class NeedsPerson(Exception):
    """The call cannot go on until a person has decided."""


class NeedsApproval(NeedsPerson):
    """The person will say "approve" or "reject"."""


class OutcomeUnknown(NeedsPerson):
    """The tool started, and we do not know how it ended. The person will say whether it happened."""


class Receipt(NamedTuple):
    done: bool  # False if the tool refused, and so changed nothing
    content: str  # for the model


@dataclass(frozen=True)
class Action:
    """A call of a tool that has a side effect."""

    key: str  # names this one call, in every process that ever sees it
    account: str  # what the money counts against, such as an order
    cents: int  # 0 for a tool that moves no money
    max_cents: int  # the most that the account may ever be paid in all
    needs_approval: Callable[[int], bool]  # given the account's total so far, in cents
    run: Callable[[], Receipt]  # raises OutcomeUnknown if the tool hangs or breaks


class State(TypedDict):
    messages: list[Message]
    waiting: ToolCall | None


class Host(Protocol):
    def ask_model(self, messages: list[Message]) -> Message | None:
        """The model's reply, or None when the run must stop."""

    def run_call(self, call: ToolCall, messages: list[Message], decision: Decision | None = None) -> str:
        """The content that answers one call of the last reply in `messages`. Raises NeedsPerson."""

    def save(self, state: State) -> None:
        """Write the state to the disk, all of it or none of it."""
