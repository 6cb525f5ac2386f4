"""Step 33 in another style: the child gets copies, and what it used is handed back."""

import copy
import json

from autonomy.delegation import MAX_DEPTH


def delegate(parent, task, tool_names, work):
    problems = [f"no tool {name}" for name in tool_names if name not in parent.tools]
    tools = {name: tool for name, tool in parent.tools.items() if name in tool_names}
    problems += [f"{name} has a side effect" for name, tool in tools.items() if not tool.read_only]
    problems += ["too deep"] * (parent.depth + 1 > MAX_DEPTH)
    if problems:
        return json.dumps(dict(error="; ".join(problems), executed=False))

    child = copy.deepcopy(parent)
    child.messages[1:] = [dict(role="user", content=task)]
    child.tools, child.depth = tools, child.depth + 1
    try:
        answer = work(child)
    finally:
        vars(parent.budget).update(vars(child.budget))
        parent.has_read.update(child.has_read)
    return answer if isinstance(answer, str) else '{"error": "no answer"}'
