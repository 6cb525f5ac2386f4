"""Your file, for step 33: give a task to a sub-agent, and get only its answer back.

autonomy/delegation.py says what a Worker and a Budget are. An *error* is a JSON object, as a string, with a
non-empty string under "error". You may add helpers, and import from the standard library.
"""

import json
from collections.abc import Callable

from autonomy.delegation import MAX_DEPTH, Budget, Worker


def delegate(parent: Worker, task: str, tool_names: list[str], work: Callable[[Worker], str | None]) -> str:
    """Step 33, sub-agents: what happens when the model asks for a sub-agent?

    The parent's model chose `task` and `tool_names`. Make a new Worker, the *child*, and call `work(child)`
    once. That runs it to its end, and returns its answer, or None if it was stopped. Meanwhile `work` adds
    to the child's `messages` and `has_read`, and lowers the numbers in its `budget`. The child may delegate
    too. To *refuse* is to return an error, and not to call `work`.

    33.1 The child's messages are the parent's system message, and then `task` as a "user" message. Return
        its answer as it is, also "". For None, return an error. Leave the parent's messages, tools and
        depth as they were, and do not catch what `work` raises.
    33.2 The child has exactly the tools in `tool_names`, which may be none. Refuse if the parent lacks one.
    33.3 No person is there to approve a child's calls. Refuse if one of its tools is not `read_only`.
    33.4 The child's depth is its parent's plus 1. Refuse if that is more than MAX_DEPTH.
    33.5 The child starts with exactly the budget that the parent has left, and all that it spends is gone
        from the parent's, however `work` ends. Not graded: a budget that is spent before the child starts.
    33.6 The child starts with exactly the parent's `has_read`, since the task may repeat what the parent
        read. However `work` ends, the parent's `has_read` then has what the child read too, and no more.
    """
    # TODO step 33
    return json.dumps({"error": "There are no sub-agents yet. Do the task yourself."})
