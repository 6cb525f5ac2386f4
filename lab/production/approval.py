"""Your file, for step 23: a run that can wait for a person, survive a crash, and pay only once.

The process may be killed between any two lines of this file, and a second process may be running it at
the same time. Only the saved state and the ledger last. As in agent.py, an *error* is a JSON object, as a
string, with a non-empty string under "error". You may add helpers, and import from the standard library.
"""

import sqlite3

from support.assistant.interfaces import (
    Action,
    Decision,
    Host,
    Message,
    NeedsApproval,
    NeedsPerson,
    OutcomeUnknown,
    State,
    ToolCall,
    error,
)


def advance(state: State, host: Host, decision: Decision | None = None) -> None:
    """Step 23, the loop: go on from `state` until the model has answered, or a person is needed.

    `state` is {"messages": [...], "waiting": a call or None}, and nothing else is saved. A call is one item
    of a reply's "tool_calls". The messages may end anywhere: with a question, a reply or a result. Give the
    host the whole conversation each time.

        host.ask_model(messages)                 the model's reply, as a message; None means stop now
        host.run_call(call, messages, decision)  the content for a call of the last reply in `messages`;
                                                 raises NeedsPerson
        host.save(state)                         the caller and the next process see only what you save

    23.1 From any state, the run ends as if nothing had interrupted it. Every call gets one "tool" message,
        in order, before the model is asked again, and a reply with no calls ends the run. A reply is
        saved before its calls run, and a call whose result is saved does not run again. Call ids differ
        within a reply, but a later reply may use them again.
    23.2 When a call raises NeedsPerson, save the results so far, with that call as "waiting", and return.
        Later calls wait too. "waiting" is None again in the first saved state that has that call's
        result, unless another call waits. `decision` is what a person said about the waiting call. Pass
        it with that call, and pass None with every other.
    """
    # TODO step 23
    messages = state["messages"]
    while reply := host.ask_model(messages):
        messages.append(reply)
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            content = host.run_call(call, messages, None)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    host.save(state)


def run_once(ledger: sqlite3.Connection, action: Action, decision: Decision | None = None) -> str:
    """Step 23, the ledger: return the content for a call that has a side effect. `host.run_call` asks you.

        action.key                    names this one call, and is the same in every process
        action.account, .cents        the order and the amount; 0 cents for a tool that moves no money
        action.max_cents              the order's value
        action.needs_approval(total)  whether a person must agree, given the order's total so far in cents
        action.run()                  runs the tool, and returns (done, content); raises OutcomeUnknown

    `ledger` commits each statement at once, unless you BEGIN a transaction. It has one table, yours to
    use: actions(key PRIMARY KEY, account, cents, status, content). Only "content" may be NULL.

    23.3 An action is *new* if it has never started. For a new action, the first of these that applies
        decides. If `decision` is "reject", return an error: see `error(text)`. If the action would take
        the order's total above `max_cents`, return an error. If it needs approval and `decision` is not
        "approve", raise NeedsApproval. Otherwise run it, and return its content.
    23.4 An action that was done, or may have been, never runs again, wherever the process is killed, and
        even in two processes at once. Once it is done and you have returned its content, the same key gives
        that content again, whatever the decision. Not graded: whether an action that was rejected or not
        done counts as new when it comes again.
    23.5 If an action may have run and you do not know how it ended, raise OutcomeUnknown, even for
        "approve" and "reject". Only "happened" or "did not happen" settles it, and neither runs it. The
        first makes it done, and its content is any text but an error. The second gives an error.
    23.6 An order's total is what was done or may have been, in any process. It leaves out what was
        rejected, is waiting for approval, or was not done. It may reach `max_cents`, and never passes it,
        even with approval. Two processes at once count each other's actions, and neither fails with
        "database is locked".
    """
    # TODO step 23
    return action.run().content
