"""The `host` that step 23's loop drives: one session, for as long as this process holds it."""

import copy
import sqlite3

from support.assistant.errors import RunFailed
from support.assistant.interfaces import ContextTooLong, Decision, Message, State, ToolCall
from support.assistant.model_calls import ModelCalls
from support.assistant.runtime import Runtime
from support.assistant.sessions import SessionStore
from support.assistant.tool_calls import ToolCalls
from support.replies import text_in
from transcripts import reasoning_of


class SessionHost:
    def __init__(
        self,
        runtime: Runtime,
        store: SessionStore,
        ledger: sqlite3.Connection,
        context_limit: int,
        cancel: bool,
    ) -> None:
        """With `cancel`, the loop only closes the calls that an interrupted run left open."""
        self.runtime, self.session, self.store, self.cancel = runtime, runtime.session, store, cancel
        self.model = ModelCalls(runtime, context_limit)
        self.tool_calls = ToolCalls(runtime, ledger, cancel)
        self.cause = ""  # why ask_model stopped the run

    def ask_model(self, messages: list[Message]) -> Message | None:
        session, run = self.session, self.session.run
        if self.cancel:
            return None
        run.messages = messages
        run.stopped_by = self.runtime.agent.over_budget(run)
        if run.stopped_by:
            self.cause = f"The run stopped before an answer: it has spent its budget of {run.stopped_by}."
            return None
        run.steps += 1
        try:
            visible = copy.deepcopy(session.visible(messages))
            reply: Message = self.runtime.modules.conversation.next_reply(visible, self.model)
        except (RunFailed, ContextTooLong) as failure:
            run.stopped_by, self.cause = "provider_error", str(failure)
            return None
        session.context, session.covered = self.model.last_sent, len(messages)
        if reasoning := reasoning_of(reply):
            self.runtime.on_event("reasoning", reasoning)
        if (
            reply.get("tool_calls")
            and not self.runtime.client.stream
            and (text := text_in(reply.get("content")))
        ):
            self.runtime.on_event("note", text)
        return reply

    def run_call(self, call: ToolCall, messages: list[Message], decision: Decision | None = None) -> str:
        self.session.run.messages = messages
        return self.tool_calls.run(call, messages, decision)

    def save(self, state: State) -> None:
        self.session.messages, self.session.waiting = copy.deepcopy((state["messages"], state["waiting"]))
        self.store.save(self.session)
