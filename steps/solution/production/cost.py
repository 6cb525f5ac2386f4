"""Your file, for step 31: what a run costs, and how to make it cost less.

Messages and tool specs are plain dicts in the chat completions format. All money is in dollars. You may
add helpers, and import from the standard library.
"""

import json
from typing import Any

Message = dict[str, Any]
Spec = dict[str, Any]
Prices = dict[str, dict[str, float]]  # for each model, the dollars that a million tokens of each kind cost


def cost_of(usage: dict[str, Any] | None, model: str, prices: Prices) -> float | None:
    """Step 31, the bill: what did one reply cost?

    `prices[model]` has "input" and "output", and perhaps "cache_read" and "cache_write". A `usage` has
    one of two forms. In both, the counts of the cache, and the dict around them, may be missing or None.

                           OpenAI's chat completions                   Anthropic's messages
        input              prompt_tokens, WITH the next two            input_tokens, WITHOUT the next two
        read from cache    prompt_tokens_details.cached_tokens         cache_read_input_tokens
        written to cache   prompt_tokens_details.cache_write_tokens    cache_creation_input_tokens
        output             completion_tokens                           output_tokens

    31.1 Return the cost, not rounded. Each token is paid for once, at the price of its kind. A missing
        count of the cache is 0, and a missing price of the cache is the "input" price. Ignore other keys.
    31.2 Return None, for "unknown", if `model` is not exactly a key of `prices`, if `usage` is None, or if
        its count of input or of output is missing or None. A count or a price of 0 is known.
    """
    tokens = tokens_by_kind(usage or {})
    if tokens is None or model not in prices:
        return None
    price = prices[model]
    return sum(count * price.get(kind, price["input"]) for kind, count in tokens.items()) / 1_000_000


def can_afford(costs: list[float | None], estimate: float | None, budget: float | None) -> bool:
    """Step 31, the budget: may the next request be sent?

    `costs` has the cost of each reply so far, and `estimate` is the most that the next one should cost.

    31.3 With a `budget` of None, return True. Otherwise return True only if every cost and the estimate
        are known, and their sum is at most the budget. Checks use amounts that floats hold exactly.
    """
    if budget is None:
        return True
    amounts = [*costs, estimate]
    return None not in amounts and sum(amount or 0 for amount in amounts) <= budget


def build_request(
    messages: list[Message], tools: list[Spec], status: str
) -> tuple[list[Message], list[Spec]]:
    """Step 31, the cache: return the messages and the tools to send.

    A server reads the tools first, and then the messages. It charges less for the start that is exactly
    the same as in an earlier request. `messages` has the system prompt first, and its last message is a
    question or a tool's result, with text as its content. `status` is a line that is new each time, such
    as the time and the money that is left. `tools` may come in another order each time.

    31.4 Send every tool and every message, unchanged but for the status, and the messages in their order.
        Send `status` once, in a message's content or as a "user" or "system" message of its own, and put
        nothing but white space around it. With a `status` of "", add nothing.
    31.5 Keep the start the same. Tools are in the same order whenever they are the same tools, in any
        process. The status comes after all of the conversation's text.
    31.6 Do not change the lists that you are given, or anything in them. They are the saved conversation.
    """
    *earlier, last = messages
    if status:
        # Not a message of its own: some servers move every system message to the start.
        last = {**last, "content": f"{last['content']}\n\n{status}"}
    return [*earlier, last], sorted(tools, key=lambda spec: spec["function"]["name"])


def tokens_by_kind(usage: dict[str, Any]) -> dict[str, int] | None:
    """Counts that do not overlap, under the names that prices have."""
    if usage.get("prompt_tokens") is not None:
        details = usage.get("prompt_tokens_details") or {}
        read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        fresh, output = usage["prompt_tokens"] - read - written, usage.get("completion_tokens")
    else:
        read = usage.get("cache_read_input_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        fresh, output = usage.get("input_tokens"), usage.get("output_tokens")
    if fresh is None or output is None:
        return None
    return {"input": fresh, "cache_read": read, "cache_write": written, "output": output}
