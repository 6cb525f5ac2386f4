"""Asks a question in a session, or settles a waiting call, and says how the run ended."""

import copy
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import openai

from given import Result
from support.assistant.errors import BadInput, RunFailed
from support.assistant.host import SessionHost
from support.assistant.interfaces import Decision, NeedsPerson, State
from support.assistant.job import Job, Modules
from support.assistant.ledger import open_ledger
from support.assistant.runtime import OnEvent, Runtime, valid_text
from support.assistant.sessions import Session, SessionStore
from support.replies import text_in

CONTEXT_LIMIT = 6000  # every request counts against the token budget, so a long history soon spends it
Status = Literal["answered", "failed", "waiting"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str  # the answer, the cause of the failure, or what a person is asked
    session: str
    result: Result  # its messages are the session's whole conversation
    outcome_unknown: bool = False  # the person is asked "did it happen?", and not "may it run?"


class Assistant:
    def __init__(
        self,
        modules: Modules,
        client: openai.OpenAI,
        job: Job,
        state_folder: Path | str,
        settings: dict[str, Any] | None = None,
        stream: bool = False,
        api: str = "chat",
        context_limit: int | None = None,
        on_event: OnEvent = lambda kind, text: None,
    ) -> None:
        """`settings` are arguments for Agent. Two assistants share nothing but the state folder.

        `on_event` gets each "call", "result", "reasoning" and "note", and streamed "text" until "text ends".
        """
        self.runtime = Runtime(modules, client, job, settings or {}, stream, api, on_event)
        self.agent = self.runtime.agent
        self.store = SessionStore(Path(state_folder) / "sessions")
        self.ledger_path = Path(state_folder) / "ledger.sqlite3"
        self.context_limit = context_limit or CONTEXT_LIMIT

    def ask(self, question: str, session: str | None = None) -> Outcome:
        """With no `session`, it starts a new one, and the outcome has its name."""
        if not question.strip():
            raise BadInput("The question is empty.")
        if question != valid_text(question):
            raise BadInput("The question has bytes that are not UTF-8 text.")
        with self._open(new_session_name() if session is None else session) as saved:
            if saved.unfinished and question == saved.run.question:
                return self._advance()  # the same command again, after a crash: it must not pay again
            if saved.unfinished and not saved.waiting and (cause := self._run_loop(cancel=True)):
                return self._outcome("failed", cause)
            if saved.waiting:
                self.runtime.on_event("note", "The new question was not asked, because a call is waiting.")
                return self._outcome("waiting", saved.prompt)
            self._begin(saved, question)
            return self._advance()

    def settle(self, session: str, approve: bool, prompt: str | None = None) -> Outcome:
        """Decide the waiting call. With a `prompt`, it counts only if that is still what is asked."""
        with self._open(session) as saved:
            if not saved.unfinished:
                state = "has no call waiting" if saved.messages else f"is not in {self.store.folder}"
                raise BadInput(f"The session {session!r} {state}. Nothing was done.")
            if not saved.waiting or prompt not in (None, saved.prompt):
                if not (approve or saved.waiting):  # a rejection must not start a call
                    self._run_loop(cancel=True)
                return self._advance()
            if saved.outcome_unknown:
                return self._advance("happened" if approve else "did not happen")
            return self._advance("approve" if approve else "reject")

    def resume(self, session: str) -> Outcome | None:
        """Go on with the session's last run. None if there is nothing to go on with."""
        with self._open(session) as saved:
            return self._advance() if saved.unfinished else None

    @contextmanager
    def _open(self, name: str) -> Iterator[Session]:
        with self.store.open(name) as session:
            self.runtime.session = session
            yield session

    def _begin(self, session: Session, question: str) -> None:
        system, history = self.runtime.job.system, copy.deepcopy(session.visible(session.messages))
        session.context = self.runtime.modules.conversation.add_question(history, system, question)
        earlier = session.messages or [{"role": "system", "content": system}]
        session.messages = [*earlier, {"role": "user", "content": question}]
        session.covered = len(session.messages)
        session.run_id, session.run = uuid.uuid4().hex, Result(question)
        self.store.save(session)

    def _advance(self, decision: Decision | None = None) -> Outcome:
        session = self.runtime.session
        if cause := self._run_loop(decision):
            return self._outcome("failed", cause)
        if session.waiting:
            return self._outcome("waiting", session.prompt)
        if session.run.answer is None:
            return self._outcome("failed", "advance returned, and had saved no answer. See step 23.")
        return self._outcome("answered", session.run.answer)

    def _run_loop(self, decision: Decision | None = None, cancel: bool = False) -> str:
        """Calls step 23's `advance`. Returns why the run failed, or "" if it did not."""
        session, started = self.runtime.session, time.perf_counter()
        tool = session.waiting and session.waiting["function"]["name"]
        if tool and tool not in self.runtime.tools and decision != "reject":
            raise BadInput(f"The waiting call needs the tool {tool!r}. Give the same --mcp as before.")
        state = copy.deepcopy(State(messages=session.messages, waiting=session.waiting))
        try:
            with closing(open_ledger(self.ledger_path)) as ledger:
                host = SessionHost(self.runtime, self.store, ledger, self.context_limit, cancel)
                self.runtime.modules.approval.advance(state, host, decision)
        except RunFailed as failure:
            return str(failure)
        except NeedsPerson:
            return f"{session.prompt}\nThe loop cannot wait for you yet. See step 23."
        except sqlite3.Error as error:
            return f"Cannot use the ledger {self.ledger_path}: {error}."
        session.run.duration_ms += (time.perf_counter() - started) * 1000
        if session.answered:
            session.run.answer = text_in(session.messages[-1].get("content"))
        self.store.save(session)
        return host.cause

    def _outcome(self, status: Status, text: str) -> Outcome:
        session = self.runtime.session
        session.run.messages = session.messages
        unknown = status == "waiting" and session.outcome_unknown
        return Outcome(status, text, session.name, session.run, unknown)


def new_session_name() -> str:
    return f"{time.strftime('%m%d')}-{uuid.uuid4().hex[:6]}"
