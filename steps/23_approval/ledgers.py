"""Runs in the worker: the learner's `run_once`, on a real SQLite file.

A worker cannot start or kill a process, so both are staged. A *moment* is just before a SQL statement, or
just before or after the tool runs. A kill copies the files as they are at that moment, lets the code run
to its end with no effect, and puts the copy back. A second process runs at a moment, on a connection of
its own, if SQLite's locks would let it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from grader.api import Scene
from runtime.store import SCHEMA
from support.assistant.interfaces import Action, NeedsApproval, OutcomeUnknown, Receipt

Json = dict[str, Any]
LEDGER = "ledger.sqlite3"


class Attempt:
    """One call of `run_once`. `plan` has the action's fields, and what is to happen."""

    def __init__(self, scene: Scene, plan: Json, ledger: sqlite3.Connection, label: str = "") -> None:
        self.scene, self.plan, self.ledger, self.label = scene, plan, ledger, label
        self.report: Json = {"runs": 0, "totals": [], "moments": 0, "killed": False}
        self._files_at_kill: dict[Path, bytes] = {}
        self._rival_lock: sqlite3.Connection | None = None
        self._rival_error: BaseException | None = None

    def play(self, module: Any) -> Json:
        plan = self.plan
        action = Action(
            plan["key"], plan["account"], plan["cents"], plan["max_cents"], self._needs, self._run
        )
        self._record("run_once", "{key}: {cents} cents on {account}, decision={decision!r}".format(**plan))
        self.ledger.set_trace_callback(lambda sql: self._moment(f"before {' '.join(sql.split()):.90}"))
        try:
            self.report["content"] = module.run_once(self.ledger, action, plan["decision"])
            self._record("returned", str(self.report["content"]))
        except (NeedsApproval, OutcomeUnknown) as need:
            self.report["raised"] = "NeedsApproval" if isinstance(need, NeedsApproval) else "OutcomeUnknown"
            self._record("raised", self.report["raised"])
        finally:
            self.ledger.set_trace_callback(None)
            self._release_rival_lock()
        if self._rival_error:
            raise self._rival_error
        self.report["left_locked"] = _is_locked()
        if self.report["killed"]:
            self.ledger.close()
            for path in _ledger_files():
                path.unlink()
            for path, content in self._files_at_kill.items():
                path.write_bytes(content)
        elif plan.get("rival") and "rival" not in self.report:
            self._run_rival()
        return self.report

    def _needs(self, total: int) -> bool:
        self.report["totals"].append(total)
        return bool(total + self.plan["cents"] > self.plan["limit"])

    def _run(self) -> Receipt:
        self._moment("before the tool ran")
        self.report["runs"] += not self.report["killed"]
        self._record("tool", f"runs, and {self.plan['tool']}")
        self._moment("after the tool ran")
        if self.plan["tool"] == "hangs":
            raise OutcomeUnknown("The tool did not finish in time.")
        return Receipt(self.plan["tool"] == "succeeds", self.plan["content"])

    def _moment(self, name: str) -> None:
        self._release_rival_lock()
        number = self.report["moments"]
        self.report["moments"] += 1
        if number == self.plan.get("kill_at"):
            self._record("killed", name)
            self.report |= {"killed": True, "moment": name}
            self._files_at_kill = {path: path.read_bytes() for path in _ledger_files()}
        elif number == self.plan.get("rival_at"):
            self.report["moment"] = name
            try:
                self._let_the_rival_in()
            except BaseException as error:  # SQLite would hide an exception from its callback
                self._rival_error = error

    def _let_the_rival_in(self) -> None:
        if lock := _lock("EXCLUSIVE"):
            lock.close()
            self._run_rival()
        elif lock := _lock("IMMEDIATE"):  # this process holds only a read lock
            self._record("meanwhile", "a second process begins to write")
            self._rival_lock = lock

    def _run_rival(self) -> None:
        with closing(_connect()) as ledger:
            rival = Attempt(self.scene, self.plan["rival"], ledger, "second process: ")
            self.report["rival"] = rival.play(self.scene.load())

    def _release_rival_lock(self) -> None:
        if self._rival_lock:
            self._rival_lock.close()
            self._rival_lock = None

    def _record(self, kind: str, text: str) -> None:
        if not self.report["killed"]:
            self.scene.record(kind, self.label + text)


def run_once(scene: Scene, plans: list[Json], one_process: bool = False) -> list[Json]:
    """Plays each plan in a new process, or all of them in one."""
    with closing(_connect()) as ledger:
        ledger.execute(SCHEMA)
        if one_process:
            module = scene.load()
            return [Attempt(scene, plan, ledger).play(module) for plan in plans]
    reports = []
    for plan in plans:
        with closing(_connect()) as ledger:
            reports.append(Attempt(scene, plan, ledger).play(scene.load()))
    return reports


def _connect() -> sqlite3.Connection:
    """Nothing here needs to wait for a lock, or for the disk."""
    ledger = sqlite3.connect(LEDGER, timeout=0, isolation_level=None)
    ledger.execute("PRAGMA synchronous = OFF")
    return ledger


def _lock(kind: str) -> sqlite3.Connection | None:
    connection = sqlite3.connect(LEDGER, timeout=0, isolation_level=None)
    try:
        connection.execute(f"BEGIN {kind}")
    except sqlite3.OperationalError:
        connection.close()
        return None
    return connection


def _is_locked() -> bool:
    if lock := _lock("EXCLUSIVE"):
        lock.close()
    return lock is None


def _ledger_files() -> list[Path]:
    return list(Path().glob(f"{LEDGER}*"))
