"""Step 31 in another style: exact fractions, and the status in a message of its own."""

import copy
import json
from fractions import Fraction


def cost_of(usage, model, prices):
    try:
        rates = {kind: Fraction(prices[model].get(kind, prices[model]["input"])) for kind in KINDS}
        if "input_tokens" in usage:
            hits = usage.get("cache_read_input_tokens") or 0
            stored = usage.get("cache_creation_input_tokens") or 0
            everything, output = usage["input_tokens"] + hits + stored, usage["output_tokens"]
        else:
            details = usage.get("prompt_tokens_details") or {}
            hits, stored = (details.get(key) or 0 for key in ("cached_tokens", "cache_write_tokens"))
            everything, output = usage["prompt_tokens"], usage["completion_tokens"]
        full_price = everything * rates["input"] + output * rates["output"]
    except (KeyError, TypeError):
        return None
    discount = hits * (rates["input"] - rates["cache_read"])
    surcharge = stored * (rates["cache_write"] - rates["input"])
    return float((full_price - discount + surcharge) / 10**6)


KINDS = ("input", "output", "cache_read", "cache_write")


def can_afford(costs, estimate, budget):
    left = budget
    for amount in () if budget is None else (estimate, *costs):
        if amount is None or (left := left - amount) < 0:
            return False
    return True


def build_request(messages, tools, status):
    ending = [dict(role="system", content=status)] if status else []
    return copy.deepcopy(messages) + ending, sorted(tools, key=json.dumps, reverse=True)
