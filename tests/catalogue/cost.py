"""Mistakes in step 31, in the form of tests/mistakes.py."""

FRESH = 'usage["prompt_tokens"] - read - written'
UNKNOWN = "if tokens is None or model not in prices:\n        return None"
STATUS = """last = {**last, "content": f"{last['content']}\\n\\n{status}"}"""
SORTED = 'sorted(tools, key=lambda spec: spec["function"]["name"])'
SENT = "return [*earlier, last],"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "31.1": {
        "prices taken as for a thousand tokens": ("/ 1_000_000", "/ 1000"),
        "rounded to cents": ("return sum(count", "return round(sum(count", "/ 1_000_000", "/ 1_000_000, 2)"),
        "cached tokens paid for twice": (FRESH, 'usage["prompt_tokens"] - written'),
        "written tokens paid for twice": (FRESH, 'usage["prompt_tokens"] - read'),
        "Anthropic's input taken to include the cache": ('"input": fresh,', '"input": fresh - read * ("input_tokens" in usage),'),
        "Anthropic's cache writes forgotten": ('usage.get("cache_creation_input_tokens") or 0', "0"),
        "details of None": ('usage.get("prompt_tokens_details") or {}', 'usage.get("prompt_tokens_details", {})'),
        "a missing price of the cache is 0": ('price.get(kind, price["input"])', "price.get(kind, 0)"),
        "reasoning tokens added to the output": ('"output": output}', '"output": output + usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)}'),
    },
    "31.2": {
        "unknown is 0": (UNKNOWN, UNKNOWN.replace("return None", "return 0.0")),
        "a model matched by its start": (UNKNOWN, f"model = next((name for name in prices if model.startswith(name)), model)\n    {UNKNOWN}"),
        "missing output is 0": ('usage.get("completion_tokens")', 'usage.get("completion_tokens") or 0'),
        "a count of 0 is unknown": ("if fresh is None or output is None:", "if not fresh or not output:"),
        "a free cache costs as much as input": ('price.get(kind, price["input"])', '(price.get(kind) or price["input"])'),
        "no usage raises": ("usage or {}", "usage"),
    },
    "31.3": {
        "a budget of 0 is no budget": ("if budget is None:", "if not budget:"),
        "an unknown cost counts as 0": ("None not in amounts and ", ""),
        "the estimate is left out": ("[*costs, estimate]", "costs"),
        "only the last cost counts": ("[*costs, estimate]", "[*costs[-1:], estimate]"),
        "an exact fit is refused": ("<= budget", "< budget"),
        "a cost of 0 is unknown": ("None not in amounts", "all(amounts)"),
    },
    "31.4": {
        "the status is dropped": (STATUS, "pass"),
        "the status replaces the result": (STATUS, 'last = {**last, "content": status}'),
        "old results are shortened": (SENT, 'return [*({**m, "content": m["content"][:99]} if m["role"] == "tool" else m for m in earlier), last],'),
        "old messages are dropped": (SENT, "return [*earlier[:1], *earlier[1:][-10:], last],"),
        "blank lines for no status": ("if status:", "if True:"),
    },
    "31.5": {
        "the tools in the order that they came": (SORTED, "tools"),
        "the first order is remembered": (SORTED, 'sorted(tools, key=lambda spec: ORDER.setdefault(spec["function"]["name"], len(ORDER)))', "Spec = dict[str, Any]", "Spec = dict[str, Any]\nORDER = {}"),
        "the status in the system prompt": (STATUS, """earlier[0] = {**earlier[0], "content": f"{earlier[0]['content']} {status}"}"""),
        "the status after the system prompt": (STATUS, 'earlier.insert(1, {"role": "system", "content": status})'),
        "the status before the last text": (STATUS, 'last = {**last, "content": status + last["content"]}'),
    },
    "31.6": {
        "the status is saved": (STATUS, 'last["content"] += status'),
        "the tools are sorted in place": (SORTED, 'tools.sort(key=lambda spec: spec["function"]["name"]) or tools'),
    },
}
