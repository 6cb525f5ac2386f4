"""Saved sessions: a JSON file for each, which one process at a time may use."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pydantic

from given import Result
from support.assistant.errors import BadInput
from support.assistant.interfaces import Message, ToolCall

FORMAT_VERSION = 1


@dataclass
class Session:
    name: str
    messages: list[Message] = field(default_factory=list)  # everything, never compacted
    waiting: ToolCall | None = None
    prompt: str = ""  # what a person is asked about the waiting call
    outcome_unknown: bool = False  # whether they are asked "did it happen?", and not "may it run?"
    context: list[Message] = field(default_factory=list)  # what the model sees in place of...
    covered: int = 0  # ...this many of the first messages
    run_id: str = ""
    run: Result = field(default_factory=lambda: Result(""))  # kept, so that a pause does not reset a budget

    def visible(self, messages: list[Message]) -> list[Message]:
        """The conversation as step 22 last sent it, and what has been said since."""
        return self.context + messages[self.covered :]

    @property
    def answered(self) -> bool:
        last = self.messages[-1] if self.messages else {}
        return last.get("role") == "assistant" and not last.get("tool_calls")

    @property
    def unfinished(self) -> bool:
        """Whether the last run can go on. One that has spent a budget cannot."""
        return bool(self.messages) and not self.answered and self.run.stopped_by in (None, "provider_error")


class SessionStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        """A name may be any text, so only its plain letters reach the file system, and a hash of it all."""
        letters = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "session"
        return self.folder / f"{letters}-{hashlib.sha256(json.dumps(name).encode()).hexdigest()[:12]}.json"

    @contextmanager
    def open(self, name: str) -> Iterator[Session]:
        """The saved session, or a new one, with every other process locked out of it."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            # SQLite's lock works on every system, and ends when its process dies.
            lock = sqlite3.connect(self.path(name).with_suffix(".lock"), timeout=0.2)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot keep sessions in {self.folder}: {error}") from None
        with closing(lock):
            try:
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                # If it waited its turn, an approval could reach a later call that nobody has seen.
                raise BadInput(f"Another process is using the session {name!r}. Nothing was done.") from None
            yield replace(_parse(self.path(name)), name=name) if self.path(name).exists() else Session(name)

    def save(self, session: Session) -> None:
        """A crash leaves the old file or the new one, and never half of one."""
        fields = {**vars(session), "run": {**session.run.to_dict(), "messages": []}}
        text = json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=1)
        draft = self.path(session.name).with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path(session.name))


_SESSION = pydantic.TypeAdapter(Session)


def _parse(path: Path) -> Session:
    try:
        fields = json.loads(path.read_bytes())
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if version != FORMAT_VERSION:
            raise BadInput(f"{path} has format_version {version!r}. This release reads {FORMAT_VERSION}.")
        return _SESSION.validate_python(fields)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise BadInput(f"{path} is not a saved session ({cause}). It was left as it is.")
