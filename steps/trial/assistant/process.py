"""Runs in the worker: one process of the assistant's, which can die, or meet another at the ledger."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from grader.api import Scene
from runtime import Modules, Store
from runtime.store import SCHEMA, Session
from steps.trial.assistant.stand_ins import STAND_INS

STEP_OF = {"repair": 21, "conversation": 22, "approval": 23, "injection": 24, "streaming": 25}
STEP_OF |= {"parallel": 26, "responses": 28}


class Killed(BaseException):
    """Whatever the learner's code does with it, nothing that a dead process does is kept."""


class Process(Store):
    """It has its own copies of the learner's files. Every process of a day has the same folder."""

    def __init__(self, scene: Scene) -> None:
        super().__init__("state")
        self.is_dead = False
        self.reach: Callable[[str], None] = lambda moment: None
        self._scene = scene
        self._loaded: dict[str, Any] = {}
        self._connections: list[sqlite3.Connection] = []

    def modules(self, steps: list[int]) -> Modules:
        own = {name: self.load(name) for name, step in STEP_OF.items() if step in steps}
        return Modules(**STAND_INS | {name: module for name, module in own.items() if module})

    def load(self, name: str) -> Any:
        """None for a file that is missing or cannot be imported. It then counts as not begun."""
        if name not in self._loaded:
            self._loaded[name] = None
            with suppress(Exception, SystemExit):
                self._loaded[name] = self._scene.load(f"lab/production/{name}.py")
        return self._loaded[name]

    def die(self) -> None:
        self.is_dead = True
        for connection in self._connections:
            connection.close()

    def go_on(self, moment: str) -> None:
        """Raises Killed if the process is dead, or dies at this moment."""
        if not self.is_dead:
            self.reach(moment)
        if self.is_dead:
            raise Killed

    def save(self, session: Session) -> None:
        self.go_on("saving")
        super().save(session)
        self.go_on("saved")

    def ledger(self) -> sqlite3.Connection:
        connection = self._connect()
        connection.execute(SCHEMA)
        connection.set_trace_callback(lambda statement: self.reach("statement"))
        self._connections.append(connection)
        return connection

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.ledger_path, 0, isolation_level=None, check_same_thread=False)
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA synchronous = OFF")  # only processes die here, and not the machine
        return connection


class Rival(Process):
    """A second process. It gets to the ledger between two statements of the first."""

    _writing: sqlite3.Connection | None = None

    def can_begin(self) -> bool:
        """Not while the first process holds a lock. If that only reads, this one takes the write lock."""
        self.let_go()
        with closing(self._connect()) as probe, suppress(sqlite3.OperationalError):
            probe.execute("BEGIN EXCLUSIVE")
            return True
        self._writing = self._connect()
        with suppress(sqlite3.OperationalError):
            self._writing.execute("BEGIN IMMEDIATE")
        return False

    def let_go(self) -> None:
        if self._writing:
            self._writing.close()
