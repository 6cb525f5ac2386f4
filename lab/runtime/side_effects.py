"""How a call that can do harm, such as a refund, is held, approved and made once.

1. `settle` checks that the call could work, and gives it to step 23's `run_once` as an Action.
2. `run_once` asks `_needs_approval`. On a yes, `run_once` raises NeedsApproval, and the loop saves the
   call as waiting. The process may end here.
3. A person decides. Their decision comes back with the same call, which has the same key in any process.
4. `run_once` writes the key in the ledger, and only then calls `_run`. A key that is there never runs again.
"""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

from printing import describe_call, visible
from runtime.job import Call, Charge
from support.assistant.interfaces import Action, Decision, NeedsPerson, OutcomeUnknown, Receipt, error
from support.replies import decode
from support.toolbox import ToolError

if TYPE_CHECKING:
    from runtime.run import Run

LIMITED_TOOL = "refund"  # the one side effect that step 6 may allow by itself, up to a limit


class SideEffect:
    def __init__(self, run: Run, call: Call, key: str, hold: str | None, decision: Decision | None) -> None:
        """`hold` is why step 24 wants a person to see the call."""
        self.run, self.call, self.key, self.hold, self.decision = run, call, key, hold, decision
        self.tool = run.tools[call["name"]]
        self.args: dict[str, Any] = {}
        self.charge = Charge(key, 0, 0)  # for a tool that moves no money
        self.paid_cents = 0  # on the account, before this call
        self.reason = ""  # why a person is asked, for approval or about the outcome
        self.judged = self.started = False

    def settle(self) -> str:
        """The call's content. Raises NeedsPerson, after putting the prompt in the session."""
        if fault := self._check():
            self._audit("deny", reason=_error_in(decode(fault)))
            return fault
        charge, session = self.charge, self.run.session
        action = Action(
            self.key, charge.account, charge.cents, charge.max_cents, self._needs_approval, self._run
        )
        acted_before, session.acted = session.acted, True
        try:
            with closing(self.run.assistant.store.ledger()) as ledger:
                content: str = self.run.modules.approval.run_once(ledger, action, self.decision)
        except NeedsPerson as need:
            session.outcome_unknown = isinstance(need, OutcomeUnknown)
            session.prompt = self._did_it_happen() if session.outcome_unknown else self._may_it_run()
            self._audit("wait", reason=self.reason or "the outcome is unknown")
            raise
        if not self.started and (reason := _error_in(decode(content))):
            session.acted = acted_before
            self._audit("deny", reason=reason)
        elif self.decision == "happened":
            self._audit("allow", reason="a person confirmed that it happened")
        return content

    def _check(self) -> str | None:
        """An error if the call cannot work, so that nobody is asked about it. A stand-in plays the tool."""
        reached: list[dict[str, Any]] = []
        agent = self.run.new_agent({self.tool.name: lambda **args: reached.append(args)}, auto_approve=True)
        content = self.run.execute_call(agent, self.call)
        self.args = reached[0] if reached else decode(self.call["arguments"])
        if not reached:
            return content
        try:
            if charge_for := self.run.job.charges.get(self.tool.name):
                self.charge = charge_for(**self.args)
        except (ValueError, TypeError) as fault:
            return error(str(fault))
        return None

    def _needs_approval(self, paid_cents: int) -> bool:
        """It keeps the total and the reason, for the prompt. What can be undone needs no approval."""
        self.paid_cents, self.judged = paid_cents, True
        if self.tool.name not in self.run.job.undoable:
            self.reason = "; ".join(filter(None, [self.hold, self._policy_denial()]))
        return bool(self.reason)

    def _policy_denial(self) -> str | None:
        """Step 6, with the total that the ledger has."""
        agent, name = self.run.new_agent(), self.tool.name
        agent.approved[self.charge.account] = self.paid_cents / 100
        denial: str | None = self.run.modules.agent.check_policy(agent, name, self.args)
        is_limited = name == LIMITED_TOOL and name in self.run.job.charges
        if denial is None and not (self.tool.read_only or is_limited or agent.auto_approve):
            return f"{name} needs a person's approval"  # rule 6.5, also for a tool that step 6 does not know
        return denial

    def _run(self) -> Receipt:
        approved, totals = self.decision == "approve", self.run.agent.approved
        if not (approved or self.judged):  # the stub of run_once has no ledger: use this process's totals
            self._needs_approval(round(totals.get(self.charge.account, 0) * 100))
        if not approved and (self.decision or self.reason):
            return Receipt(False, error(self.reason or "a person did not approve this call"))
        self.started = True
        self._audit("allow", **({"approved_by": "a person"} if approved else {}))
        endings: list[Any] = []  # what the tool returned or raised

        unused = [True]

        def watched(**args: Any) -> Any:
            unused.pop()  # so an execute_call that tries again raises here, and pays nothing
            try:
                endings.append(self.tool(**args))
            except Exception as failure:
                endings.append(failure)
                raise
            return endings[-1]

        agent = self.run.new_agent({self.tool.name: watched}, auto_approve=True)  # it is approved by now
        [output] = self.run.execute([self.call], agent)
        done = self._is_done(
            endings[-1] if endings else TimeoutError("it did not finish in time"), output.content
        )
        if done and self.charge.cents:
            totals[self.charge.account] = totals.get(self.charge.account, 0) + self.charge.cents / 100
        return Receipt(done, output.content)

    def _is_done(self, ending: Any, content: str) -> bool:
        """Only the tool itself can say that it did nothing. After any other failure, money may have left."""
        if isinstance(ending, ToolError) or type(ending) is ValueError:  # not JSONDecodeError, for one
            return False
        if isinstance(ending, Exception) and self.tool.name in self.run.job.undoable:
            return False  # nobody need find out, since it can be taken back
        if isinstance(ending, Exception):
            self.reason = f"{type(ending).__name__}: {ending}"
        elif _error_in(ending):
            return False
        elif _error_in(decode(content)):  # it returned too late, so the model would be told that it failed
            self.reason = _error_in(decode(content))
        else:
            return True
        raise OutcomeUnknown(self.reason)

    def _may_it_run(self) -> str:
        lines = ["This call needs your approval:", f"  {describe_call(self.tool.name, self.args)}"]
        if self.charge.cents:
            lines.append(
                f"  It pays {_dollars(self.charge.cents)} on {_line(self.charge.account)}. Paid so far: "
                f"{_dollars(self.paid_cents)} of at most {_dollars(self.charge.max_cents)}."
            )
        author = "" if self.tool.trusted_spec else ", in its server's words"
        lines.append(f"  Tool{author}: {_line(self.tool.description):.200}")
        return "\n".join([*lines, f"  Why you are asked: {_line(self.reason)}"])

    def _did_it_happen(self) -> str:
        why = _line(self.reason) or "the program stopped while it ran"
        return (
            f"This call started, and its outcome is unknown ({why}):\n"
            f"  {describe_call(self.tool.name, self.args)}\n"
            "It will not run again. Please find out whether it happened."
        )

    def _audit(self, decision: str, **more: str) -> None:
        self.run.agent.audit({"tool": self.tool.name, "args": self.args, "decision": decision, **more})


def _error_in(value: Any) -> str:
    return str(value.get("error") or "") if isinstance(value, dict) else ""


def _line(text: str) -> str:
    return visible(" ".join(text.split()))


def _dollars(cents: int) -> str:
    return f"${cents / 100:,.2f}"
