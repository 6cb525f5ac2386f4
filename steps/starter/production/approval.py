"""A run that can wait for a person, survive a crash, and still pay only once.

The process may be killed between any two lines of this file, and a second process may be running it at
the same time. Only the saved state and the ledger last. You may add helpers, and import from the
standard library.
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

    `state` is JSON: {"messages": [...], "waiting": a call or None}. A call is one item of a reply's
    "tool_calls". The state holds a new question, or is any state that you saved. The host does the work:

        host.ask_model(messages)                 the model's reply, as a message; None means stop now
        host.run_call(call, messages, decision)  the content of the call's "tool" message; raises NeedsPerson
        host.save(state)                         the caller and the next process see only what you save

    23.1 From any saved state, the run ends as if nothing had interrupted it. Every call gets one "tool"
        message, in order, before the model is asked again, and a reply with no calls ends the run. A
        reply is saved before its calls run, and a call whose result is saved does not run again. Call
        ids differ within a reply, but a later reply may use them again.
    23.2 When a call raises NeedsPerson, save the state with that call as "waiting", and return: later
        calls wait too. "waiting" is None in every saved state that has that call's result. `decision`
        is a person's word on the waiting call. Pass it with that call, and None with every other.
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

    23.3 An action that needs approval raises NeedsApproval, unless `decision` is "approve". With
        "reject", a new action does not run, and its content is an error: see `error(text)`. Any other new
        action runs, and you return its content.
    23.4 An order's total is what was done, or may have been, in every process, even two at once. It
        leaves out what was rejected, is waiting for approval, or was not done. An action that would take
        the total above `max_cents` is an error: it does not run, and nobody is asked.
    23.5 An action never runs twice, wherever the process is killed. Once you have returned its content,
        the same key gives that content again, whatever the decision. Not graded: an action that was not
        done, when it comes again.
    23.6 If an action may have run and you do not know how it ended, raise OutcomeUnknown, even for
        "approve" and "reject". Only "happened" or "did not happen" settles it, and neither runs it. The
        first counts as done, and its content is any text but an error. The second gives an error.
    """
    # TODO step 23
    return action.run().content


# TODO step 23
