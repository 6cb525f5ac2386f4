"""Turns a call that can do harm into an Action for step 23's ledger.

The learner's own `execute_call` and `check_policy` decide whether the call is well formed, and whether
it needs a person.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from support.assistant.interfaces import Action, Decision, NeedsPerson, OutcomeUnknown, Receipt, error
from support.assistant.job import Charge
from support.assistant.runtime import Call, Runtime, overridden
from support.replies import decode


class SideEffect:
    def __init__(
        self, runtime: Runtime, call: Call, hold_reason: str | None, decision: Decision | None
    ) -> None:
        """`hold_reason` is why step 24 wants a person to see the call."""
        self.runtime, self.agent = runtime, runtime.agent
        self.call, self.tool = call, runtime.tools[call["name"]]
        self.hold_reason, self.decision = hold_reason, decision
        self.args: dict[str, Any] = {}
        self.charge: Charge | None = None
        self.total_cents = 0
        self.reason = ""  # why a person is asked
        self.attempted = False

    def settle(self, ledger: sqlite3.Connection, key: str) -> str:
        """The call's content. Raises NeedsPerson, after putting the prompt in the session."""
        with self._under_policy():
            if fault := self._fault():
                return fault
            charge = self.charge or Charge(key, 0, 0)
            action = Action(
                key, charge.account, charge.cents, charge.max_cents, self._needs_approval, self._run
            )
            try:
                content: str = self.runtime.modules.approval.run_once(ledger, action, self.decision)
            except NeedsPerson as need:
                session = self.runtime.session
                session.outcome_unknown = isinstance(need, OutcomeUnknown)
                session.prompt = self._prompt(session.outcome_unknown)
                self._audit("wait", self.reason or "the outcome is unknown")
                raise
        if not self.attempted and (reason := _error_in(decode(content))):
            self._audit("deny", reason)
        elif self.decision == "happened":
            self._audit("allow", "a person confirmed that it happened")
        return content

    @contextmanager
    def _under_policy(self) -> Iterator[None]:
        """Rule 6.5 covers the names in SIDE_EFFECT_TOOLS, so the tool is in that set while it is handled."""
        module = self.runtime.modules.agent
        names = (module if hasattr(module, "SIDE_EFFECT_TOOLS") else module.tools).SIDE_EFFECT_TOOLS
        added = set() if self.tool.read_only else {self.tool.name} - names
        names.update(added)
        try:
            yield
        finally:
            names.difference_update(added)

    def _fault(self) -> str | None:
        """A dry run with a stand-in for the tool, so that nobody is asked about a call that cannot work."""
        reached: list[dict[str, Any]] = []
        records: list[dict[str, Any]] = []
        registry = {self.tool.name: lambda **args: reached.append(args)}
        with overridden(
            self.agent,
            registry=registry,
            auto_approve=True,
            approved={},
            audit=lambda record: records.append(record),
        ):
            content = self.runtime.execute(self.call)
        if not reached:
            for record in records:
                self.agent.audit(record)
            return content
        self.args = reached[0]
        if charge_for := self.runtime.job.charges.get(self.tool.name):
            try:
                self.charge = charge_for(**self.args)
            except (ValueError, TypeError) as fault:
                self._audit("deny", str(fault))
                return error(str(fault))
        return None

    def _needs_approval(self, total_cents: int) -> bool:
        self.total_cents = total_cents
        if self.charge:  # the ledger's total replaces the one that step 6 keeps in memory
            self.agent.approved[self.charge.account] = total_cents / 100
        with overridden(self.agent, approved=dict(self.agent.approved), audit=lambda record: None):
            denial = self.runtime.modules.agent.check_policy(self.agent, self.tool.name, self.args)
        self.reason = "; ".join(filter(None, [self.hold_reason, denial]))
        return bool(self.reason)

    def _run(self) -> Receipt:
        approved = self.decision == "approve"
        if not approved and (self.decision or self.hold_reason):  # only the stub of run_once gets here
            return Receipt(False, error(self.hold_reason or "a person did not approve this call"))
        self.attempted = True
        endings: list[Any] = []  # what the tool returned or raised

        def watched(**args: Any) -> Any:
            endings.append(TimeoutError("it did not finish in time"))
            try:
                endings.append(self.tool.function(**args))
            except Exception as failure:
                endings.append(failure)
                raise
            return endings[-1]

        audit, mark = self.agent.audit, {"approved_by": "a person"} if approved else {}
        with overridden(
            self.agent,
            registry={self.tool.name: watched},
            auto_approve=approved or self.agent.auto_approve,
            audit=lambda record: audit({**record, **mark}),
        ):
            [content] = self.runtime.modules.parallel.run_calls([self.call], self.runtime.execute, set(), 1)
        return self._receipt(endings[-1], content) if endings else Receipt(False, content)

    def _receipt(self, ending: Any, content: str) -> Receipt:
        if not isinstance(ending, Exception):
            return Receipt(not _error_in(ending), content)
        # A tool refuses with a ValueError. After any other failure, money may have left.
        is_lost = isinstance(ending, TimeoutError | ConnectionError)
        if is_lost or (self.charge and not isinstance(ending, ValueError)):
            self.reason = f"{type(ending).__name__}: {ending}"
            raise OutcomeUnknown(self.reason)
        return Receipt(False, content)

    def _prompt(self, outcome_unknown: bool) -> str:
        call = describe(self.tool.name, self.args)
        if outcome_unknown:
            why = _one_line(self.reason) or "the program stopped while it ran"
            return (
                f"This call started, and its outcome is unknown ({why}):\n  {call}\n"
                "It will not run again. Please find out whether it happened."
            )
        lines = ["This call needs your approval:", f"  {call}"]
        if charge := self.charge:
            lines.append(
                f"  It pays {_dollars(charge.cents)} on {_one_line(charge.account)}. Paid so far: "
                f"{_dollars(self.total_cents)} of at most {_dollars(charge.max_cents)}."
            )
        lines += [
            f"  Tool: {_one_line(self.tool.description):.200}",
            f"  Why you are asked: {_one_line(self.reason)}",
        ]
        return "\n".join(lines)

    def _audit(self, decision: str, reason: str) -> None:
        self.agent.audit({"tool": self.tool.name, "args": self.args, "decision": decision, "reason": reason})


def describe(name: str, args: Any) -> str:
    """A call on one line, with nothing left out. As JSON, an argument cannot pose as more lines."""
    return f"{_one_line(str(name))}({json.dumps(args, ensure_ascii=False)})"


def _error_in(value: Any) -> str:
    return str(value.get("error") or "") if isinstance(value, dict) else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _dollars(cents: int) -> str:
    return f"${cents / 100:,.2f}"
