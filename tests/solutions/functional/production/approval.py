"""Step 23 in another style: states are never changed, and one INSERT claims an action with no transaction."""

import json

from support.assistant.interfaces import NeedsApproval, NeedsPerson, OutcomeUnknown

TOTAL = "SELECT CAST(TOTAL(cents) AS INTEGER) FROM actions WHERE account = :account"
CLAIM = f"INSERT OR IGNORE INTO actions SELECT :key, :account, :cents, 'open', NULL WHERE ({TOTAL}) = :seen"


def first_open_call(messages):
    waiting = {}
    for message in messages:
        if message["role"] == "tool":
            del waiting[message["tool_call_id"]]
        else:
            waiting = {call["id"]: call for call in message.get("tool_calls") or ()}
    return next(iter(waiting.values()), None)


def advance(state, host, decision=None):
    messages, call = state["messages"], first_open_call(state["messages"])
    if call:
        try:
            content = host.run_call(
                call, messages=messages, decision=decision if call == state["waiting"] else None
            )
        except NeedsPerson:
            return host.save(dict(state, waiting=call))
        new = dict(role="tool", tool_call_id=call["id"], name=call["function"]["name"], content=content)
    else:
        new = None if messages[-1]["role"] == "assistant" else host.ask_model(list(messages))
    if new is None:
        return None
    state = dict(messages=[*messages, new], waiting=None)
    host.save(state)
    return advance(state, host)


def failure(text):
    return json.dumps({"error": text})


def finish(ledger, action, done, content):
    if done:
        ledger.execute("UPDATE actions SET status = 'paid', content = ? WHERE key = ?", (content, action.key))
    else:
        ledger.execute("DELETE FROM actions WHERE key = ?", (action.key,))
    ledger.commit()
    return content


def run_once(ledger, action, decision=None):
    fields = dict(key=action.key, account=action.account, cents=action.cents)
    while True:
        [(total,)] = ledger.execute(TOTAL, fields).fetchall()
        for (content,) in ledger.execute("SELECT content FROM actions WHERE key = :key", fields).fetchall():
            if content is not None:
                return content
            if decision not in ("happened", "did not happen"):
                raise OutcomeUnknown("Please check.")
            done = decision == "happened"
            return finish(ledger, action, done, "Done." if done else failure("It was not done."))
        if decision == "reject" or total + action.cents > action.max_cents:
            return failure("Not allowed.")
        if action.needs_approval(total) and decision != "approve":
            raise NeedsApproval("Please approve.")
        if ledger.execute(CLAIM, dict(fields, seen=total)).rowcount:
            return finish(ledger, action, *action.run())
