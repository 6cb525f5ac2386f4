"""What lasts when the process ends: a JSON file for each session, and one SQLite ledger for all of them."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pydantic

from given import Result, for_owner_only
from support.assistant.interfaces import Message, ToolCall
from support.replies import text_in

SESSION_VERSION = 2  # version 1 lacks the fields from `shown` on, and gets their defaults
LEDGER_VERSION = 1
SCHEMA = """
CREATE TABLE IF NOT EXISTS actions (
    key     TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    cents   INTEGER NOT NULL,
    status  TEXT NOT NULL,
    content TEXT
)
"""


class BadInput(Exception):
    """An option, a session or a stored file is wrong. Nothing was run."""


@dataclass
class Session:
    """A conversation, and how far the run for its last question has come."""

    name: str
    messages: list[Message] = field(default_factory=list)  # everything, never compacted
    context: list[Message] = field(default_factory=list)  # what the model sees in place of...
    covered: int = 0  # ...this many of the first messages
    run_id: str = ""
    run: Result = field(default_factory=lambda: Result(""))  # kept, so that a pause does not reset a budget
    waiting: ToolCall | None = None
    prompt: str = ""  # what a person is asked about the waiting call
    outcome_unknown: bool = False  # they are asked "did it happen?", and not "may it run?"
    shown: bool = True  # the user has seen how the run ended, or what it waits for
    acted: bool = False  # the run has reached a side effect, which may have started
    decided: list[str] = field(default_factory=list)  # the tickets that a person has settled in this run
    outside_tools: list[str] = field(default_factory=list)  # whose specs an outsider wrote
    extras: dict[str, Any] = field(default_factory=dict)  # for extensions

    def visible(self, messages: list[Message]) -> list[Message]:
        """The conversation as step 22 last sent it, and what has been said since."""
        return self.context + messages[self.covered :]

    def result(self) -> Result:
        """The last run, with its own messages."""
        asked_at = max((n for n, each in enumerate(self.messages) if each.get("role") == "user"), default=0)
        answer = text_in(self.messages[-1].get("content")) if self.answered else None
        return replace(self.run, answer=answer, messages=self.messages[asked_at:])

    @property
    def answered(self) -> bool:
        last = self.messages[-1] if self.messages else {}
        return last.get("role") == "assistant" and not last.get("tool_calls")

    @property
    def out_of_budget(self) -> bool:
        return self.run.stopped_by not in (None, "provider_error")

    @property
    def unfinished(self) -> bool:
        """Whether the same question again means "go on". To start afresh could pay a second time."""
        if self.answered:
            return not self.shown
        return bool(self.messages) and (self.acted or not self.out_of_budget)

    @property
    def ticket(self) -> str:
        """Names what a person is asked now, so that their answer cannot reach any other call."""
        return digest([self.run_id, len(self.messages), self.waiting, self.outcome_unknown])[:8]


class Store:
    """Only its owner can read what it writes."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.ledger_path = self.folder / "ledger.sqlite3"

    def path(self, name: str) -> Path:
        """A name may be any text, so only its plain letters reach the file system, and a hash of it all."""
        letters = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "session"
        return self.folder / "sessions" / f"{letters}-{digest(name)[:12]}.json"

    @contextmanager
    def open(self, name: str) -> Iterator[Session]:
        """The saved session, or a new one, with every other process locked out of it."""
        path = self.path(name)
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            path.parent.mkdir(0o700, exist_ok=True)
            path.parent.chmod(0o700)  # it may be there already, and open to all
            # SQLite's lock works on every system, and ends when its process dies.
            lock = sqlite3.connect(path.with_suffix(".lock"), timeout=0.2)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot keep sessions in {path.parent}: {error}") from None
        with closing(lock):
            self.ledger().close()  # find out that it is damaged before a request is paid for
            try:
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                raise BadInput(f"Another process is using the session {name!r}. Nothing was done.") from None
            yield replace(_read(path), name=name) if path.exists() else Session(name)

    def save(self, session: Session) -> None:
        """A crash leaves the old file or the new one, and never half of one."""
        fields = {**vars(session), "run": {**session.result().to_dict(), "messages": []}}
        draft = self.path(session.name).with_suffix(".draft")
        with open(draft, "w", encoding="utf-8", opener=for_owner_only) as file:
            file.write(json.dumps({"format_version": SESSION_VERSION, **fields}, indent=1) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path(session.name))

    def names(self, start: str) -> list[str]:
        """The saved sessions whose names have this start, which is in lower-case letters and digits."""
        return [_read(path).name for path in sorted(self.folder.glob(f"sessions/{start}*.json"))]

    def ledger(self) -> sqlite3.Connection:
        """Step 23 writes its rows. Each statement is committed at once, unless it follows a BEGIN."""
        path = self.ledger_path
        try:
            ledger = sqlite3.connect(path, timeout=30, isolation_level=None)
            path.chmod(0o600)
            [version] = ledger.execute("PRAGMA user_version").fetchone()
            if version == 0:  # a new file. Two processes may both be here, which does no harm
                ledger.execute(SCHEMA)
                ledger.execute(f"PRAGMA user_version = {LEDGER_VERSION}")
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot open the ledger {path}: {error}.") from None
        if version not in (0, LEDGER_VERSION):
            ledger.close()
            raise BadInput(f"The ledger {path} has version {version}. This release reads {LEDGER_VERSION}.")
        return ledger


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


_SESSION = pydantic.TypeAdapter(Session)


def _read(path: Path) -> Session:
    try:
        fields = json.loads(path.read_bytes())
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if version not in (1, SESSION_VERSION):
            raise BadInput(f"{path} has format_version {version!r}. This release reads 1 and 2.")
        return _SESSION.validate_python(fields)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise BadInput(f"{path} is not a saved session ({cause}). It was left as it is.")
