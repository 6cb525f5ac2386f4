"""Mistakes in step 33, in the form of tests/mistakes.py."""

START = "[dict(parent.messages[0]), "
WORK = "answer = work(child)"
TOOLS = "tools={name: parent.tools[name] for name in tool_names}"
CHECK = "if not set(tool_names) <= set(allowed):"
OWN_BUDGET = ("budget=parent.budget", "budget=Budget(**vars(parent.budget))")
OWN_READING = ("has_read=parent.has_read", "has_read=set(parent.has_read)")

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "33.1": {
        "the whole conversation goes along": (START, "[*parent.messages, "),
        "no system message": (START, "["),
        "the child's messages come back": (WORK, f"{WORK}\n    parent.messages += child.messages[2:]"),
        "an empty answer is an error": ("if answer is None", "if not answer"),
        "no answer is an empty one": (WORK, f'{WORK} or ""'),
        "an exception is swallowed": (WORK, f"try:\n        {WORK}\n    except Exception:\n        answer = None"),
    },
    "33.2": {
        "every read-only tool": (TOOLS, "tools={name: parent.tools[name] for name in allowed}"),
        "no tools means all of them": (TOOLS, "tools={name: parent.tools[name] for name in tool_names or allowed}"),
        "an unknown tool is dropped": (CHECK, "tool_names = [name for name in tool_names if name in parent.tools]\n    " + CHECK),
    },
    "33.3": {
        "any of the parent's tools": (" if tool.read_only]", "]"),
        "a trusted tool is taken as harmless": ("if tool.read_only]", "if tool.read_only or tool.trusted]"),
        "a side effect is dropped in silence": (CHECK, "if not set(tool_names) <= set(parent.tools):", "for name in tool_names}", "for name in tool_names if name in allowed}"),
    },
    "33.4": {
        "no limit": ("parent.depth >= MAX_DEPTH", "False"),
        "one level too many": ("parent.depth >= MAX_DEPTH", "parent.depth > MAX_DEPTH"),
        "one level too few": ("parent.depth >= MAX_DEPTH", "parent.depth + 1 >= MAX_DEPTH"),
        "every child has depth 1": ("depth=parent.depth + 1", "depth=1"),
    },
    "33.5": {
        "a new budget": ("budget=parent.budget", "budget=Budget(8, 20, 30000)"),
        "a copy that is never handed back": OWN_BUDGET,
        "handed back only when the child returns": (*OWN_BUDGET, WORK, f"{WORK}\n    parent.budget = child.budget"),
        "only tokens are handed back": (*OWN_BUDGET, WORK, f"try:\n        {WORK}\n    finally:\n        parent.budget.tokens = child.budget.tokens"),
    },
    "33.6": {
        "the child starts clean": ("has_read=parent.has_read", "has_read=set()", WORK, f"try:\n        {WORK}\n    finally:\n        parent.has_read |= child.has_read"),
        "the parent stays clean": OWN_READING,
        "handed back only with an answer": (*OWN_READING, WORK, f"{WORK}\n    parent.has_read |= child.has_read if answer else set()"),
        "every tool counts as read": (WORK, f"try:\n        {WORK}\n    finally:\n        parent.has_read |= set(tool_names)"),
    },
}
