"""Mistakes in step 23."""

DECISION = 'decision if state["waiting"] else None'
PAUSE = '                state["waiting"] = call\n                host.save(state)\n                return\n'
CLEAR = '            state["waiting"] = None\n            host.save(state)\n'
SAVE_REPLY = "        host.save(state)  # before its calls run"
OPEN = "return calls[answered:]"
BEGIN = 'ledger.execute("BEGIN IMMEDIATE")'
REJECT = 'if decision == "reject":'
ASKS = 'if decision != "approve" and action.needs_approval(total):'
TOO_MUCH = "if total + action.cents > action.max_cents:"
COUNTED = " AND status != 'not done'"
CLAIM = """ledger.execute("INSERT INTO actions VALUES (?, ?, ?, 'started', NULL)", row)"""
RUN = "done, content = action.run()"
UNKNOWN = "        raise OutcomeUnknown\n"

# fmt: off
BY_RULE = {
    "23.1": {
        "the reply not saved": (SAVE_REPLY, "        if not reply.get('tool_calls'): host.save(state)  #"),
        "the answer not saved": (SAVE_REPLY, "        if reply.get('tool_calls'): host.save(state)  #"),
        "results not saved": (CLEAR, '            state["waiting"] = None\n'),
        "open calls found by id": (OPEN, 'return [c for c in calls if c["id"] not in {m.get("tool_call_id") for m in messages}]'),
        "the whole batch run again": (OPEN, "return calls if answered < len(calls) else []"),
        "a half-done batch left": (OPEN, "return [] if answered else calls"),
        "only the last reply given to the host": ("host.run_call(call, messages, decision if", 'host.run_call(call, [m for m in messages if m["role"] == "assistant"][-1:], decision if'),
        "a finished run asks again": ('messages[-1]["role"] == "assistant" or ', ""),
    },
    "23.2": {
        "the pause not saved": (PAUSE, '                state["waiting"] = call\n                return\n'),
        "only the id as waiting": ('state["waiting"] = call', 'state["waiting"] = call["id"]'),
        "only NeedsApproval caught": ("except NeedsPerson:", "except NeedsApproval:"),
        "the decision for every call": (DECISION, "decision"),
        "the decision for the first open call": (DECISION, "decision", CLEAR, f"{CLEAR}            decision = None\n"),
        "waiting cleared after the save": (CLEAR, '            host.save(state)\n            state["waiting"] = None\n'),
        "waiting never cleared": (CLEAR, "            host.save(state)\n"),
    },
    "23.3": {
        "nobody is asked": (ASKS, "if False:"),
        "any decision approves": (ASKS, "if decision is None and action.needs_approval(total):"),
        "the action counted twice": (ASKS, ASKS.replace("(total)", "(total + action.cents)")),
        "approval does not help": (ASKS, "if action.needs_approval(total):"),
        "only money needs approval": (ASKS, 'if action.cents and decision != "approve" and action.needs_approval(total):'),
        "a small rejected action runs": (REJECT, 'if decision == "reject" and action.needs_approval(0):'),
        "a rejection that is not an error": ('error("a person rejected this call")', '"rejected"'),
        "the same amount taken for the same action": ('WHERE key = ?", [action.key]).fetchone()', 'WHERE cents = ?", [action.cents]).fetchone()'),
        "values put into the SQL": (CLAIM, """ledger.execute("INSERT INTO actions VALUES ('%s', '%s', %d, 'started', NULL)" % tuple(row))"""),
    },
    "23.4": {
        "a rejection hides a payment": ("    with ledger:  #", '    if decision == "reject": return error("no")\n    with ledger:  #'),
        "a confirmation replaces the content": ('elif known[0] != "started":', 'elif known[0] != "started" and decision != "happened":'),
        "the content not kept": ("return str(known[1])", 'return error("already done")'),
        "written after the tool ran": (CLAIM, "pass", RUN, f"{RUN}; {CLAIM}"),
        "the tool run inside the transaction": (RUN, "pass", CLAIM, f"{CLAIM}; {RUN}"),
        "an unknown outcome tried again": (UNKNOWN, f"        {RUN}\n"),
        "approval runs an unknown outcome again": (UNKNOWN, f'        if decision != "approve": raise OutcomeUnknown\n        {RUN}\n'),
        "no transaction": (BEGIN, "pass"),
        "a deferred transaction": (BEGIN, 'ledger.execute("BEGIN")'),
    },
    "23.5": {
        "an unknown outcome told to the model": (UNKNOWN, '        return error("unknown")\n'),
        "a hang taken for a failure": (f"        {RUN}", f'        try: {RUN}\n        except OutcomeUnknown: done, content = False, error("no")'),
        "a rejection settles it": ('decision == "did not happen"', 'decision in ("reject", "did not happen")'),
        "what did not happen is run": ('False, error("this was interrupted, and a person confirmed that it was not done")', "action.run()"),
    },
    "23.6": {
        "one total for all orders": ("WHERE account = ? AND", "WHERE ? IS NOT NULL AND"),
        "the lock kept for an unknown outcome": (UNKNOWN, f"        {BEGIN}\n{UNKNOWN}"),
        "failures counted": (COUNTED, ""),
        "only finished actions counted": (COUNTED, " AND status = 'done'"),
        "the order's value ignored": (TOO_MUCH, "if False:"),
        "the whole value refused": (TOO_MUCH, "if action.cents and total + action.cents >= action.max_cents + (not total):"),
        "approval lifts the order's value": (TOO_MUCH, 'if decision != "approve" and total + action.cents > action.max_cents:'),
        "each amount compared alone": (TOO_MUCH, "if action.cents > action.max_cents:"),
        "two at once both fit": (BEGIN, "pass", CLAIM, "if not ledger.execute(\"INSERT OR IGNORE INTO actions SELECT ?, ?, ?, 'started', NULL\", row).rowcount: raise OutcomeUnknown"),
    },
}
