"""Asks a question in a session, or settles a waiting call, and says how the run ended."""

import copy
import uuid
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import openai

from given import Result
from runtime.job import Job, Modules
from runtime.run import Run
from runtime.store import BadInput, Session, Store
from support.assistant.interfaces import Decision
from support.replies import Json, valid_text

CONTEXT_LIMIT = 6000  # every request counts against the token budget, so a long history soon spends it


@dataclass(frozen=True)
class Outcome:
    status: Literal["answered", "failed", "waiting"]
    text: str  # the answer, the cause of the failure, or what a person is asked
    session: str
    result: Result  # its messages begin with this run's question
    outcome_unknown: bool = False  # the person is asked "did it happen?", and not "may it run?"
    ticket: str | None = None  # give it to `settle`


@dataclass
class Assistant:
    """It holds nothing of a run. With step 23 it holds no totals either, so threads may share one."""

    modules: Modules
    client: openai.OpenAI
    job: Job
    state: Store | Path | str
    settings: dict[str, Any] | None = None  # arguments for Agent
    _: KW_ONLY
    api: str = "chat"
    stream: bool = False
    options: Json = field(default_factory=dict)  # more fields for each request
    context_limit: int | None = None
    tool_timeout: float = 60.0
    trace_content: bool = False
    # Gets each "call", "result", "reasoning" and "note", and streamed "text" until "text ends".
    on_event: Callable[[str, str], object] = lambda kind, text: None
    # A run is finished only when this has returned.
    show: Callable[[Outcome], object] = lambda outcome: None

    def __post_init__(self) -> None:
        self.store = self.state if isinstance(self.state, Store) else Store(self.state)
        self.limit = self.context_limit or CONTEXT_LIMIT
        try:
            self.agent = self.modules.agent.Agent(self.client, specs=[], registry={}, **self.settings or {})
        except ValueError as error:
            raise BadInput(error) from None

    def ask(self, question: str, session: str | None = None) -> Outcome:
        """With no `session`, it starts a new one, and the outcome has its name."""
        if not question.strip():
            raise BadInput("The question is empty.")
        if question != valid_text(question):
            raise BadInput("The question has bytes that are not UTF-8 text.")
        with self.store.open(uuid.uuid4().hex[:10] if session is None else session) as saved:
            if saved.unfinished and question == saved.run.question:  # the same command again
                if saved.out_of_budget and saved.shown:
                    saved.run = Result(question)  # a new budget, as for any question
                return self._advance(saved)
            if saved.unfinished and saved.answered:
                self.on_event("note", f"You did not see the last answer: {self._outcome(saved).text}")
            elif saved.unfinished and not saved.waiting and (cause := Run(self, saved, cancel=True).go()):
                return self._end(saved, cause)
            if saved.waiting:
                self.on_event("note", "The new question was not asked, because a call is waiting.")
                return self._end(saved)
            return self._advance(self._with_question(saved, question))

    def settle(self, session: str, approve: bool, ticket: str | None = None) -> Outcome:
        """Decide the call that `ticket` names. With no ticket, that is the first one that the run showed."""
        with self.store.open(session) as saved:
            if ticket is None and saved.decided:
                ticket = saved.decided[0]
            elif ticket is None and saved.shown:
                ticket = saved.ticket
            if saved.waiting and ticket == saved.ticket:
                saved.decided.append(saved.ticket)
                if saved.outcome_unknown:
                    return self._advance(saved, "happened" if approve else "did not happen")
                return self._advance(saved, "approve" if approve else "reject")
            if saved.waiting:
                self.on_event("note", "Nothing was decided, because another call is waiting now.")
                return self._end(saved)
            if saved.unfinished and ticket in saved.decided:  # the same command again
                return self._advance(saved)
            state = "has no call waiting" if saved.messages else f"is not in {self.store.folder}"
            raise BadInput(f"The session {session!r} {state}. Nothing was done.")

    def resume(self, session: str) -> Outcome | None:
        """Go on with the session's last run. None if there is nothing to go on with."""
        with self.store.open(session) as saved:
            return self._advance(saved) if saved.unfinished and not saved.out_of_budget else None

    def _with_question(self, old: Session, question: str) -> Session:
        history = copy.deepcopy(old.visible(old.messages))
        context = self.modules.conversation.add_question(history, self.job.system, question)
        earlier = old.messages or [{"role": "system", "content": self.job.system}]
        messages = [*earlier, {"role": "user", "content": question}]
        new = Session(old.name, messages, context, len(messages), uuid.uuid4().hex, Result(question))
        return replace(new, outside_tools=old.outside_tools, extras=old.extras)

    def _advance(self, session: Session, decision: Decision | None = None) -> Outcome:
        if session.answered:
            return self._end(session)
        run = Run(self, session)
        tool = session.waiting and session.waiting["function"]["name"]
        if tool and tool not in run.tools and decision != "reject":
            raise BadInput(f"The waiting call needs the tool {tool!r}. Give the same --mcp as before.")
        session.shown = False
        self.store.save(session)
        return self._end(session, run.go(decision))

    def _end(self, session: Session, cause: str = "") -> Outcome:
        """Show first, and only then write that down. A crash in between shows the outcome again."""
        outcome = self._outcome(session, cause)
        self.show(outcome)
        session.shown = True
        self.store.save(session)
        return outcome

    def _outcome(self, session: Session, cause: str = "") -> Outcome:
        result = session.result()
        if cause:
            return Outcome("failed", cause, session.name, result)
        if session.waiting:
            unknown = session.outcome_unknown
            return Outcome("waiting", session.prompt, session.name, result, unknown, session.ticket)
        if result.answer is None:
            cause = "advance returned, and had saved no answer. See step 23."
            return Outcome("failed", cause, session.name, result)
        return Outcome("answered", result.answer, session.name, result)
