"""The `learner` fixture: how a check runs the learner's code without ever importing it."""

from typing import Any

from grader.checking.session import Session
from grader.sandbox.observation import Fault, Observation

STUB_ERROR = "NotWrittenYet"  # the name of the exception that a stub raises
GUARD = 'Code that runs your agent belongs under `if __name__ == "__main__":`.'
ADVICE = {
    "SystemExit": "That is sys.exit(), or a command line that started by itself.",
    "EOFError": "Nobody is at the keyboard, so input() cannot work.",
    "ModuleNotFoundError": "The grader has no extra packages, and only modules in lab/ are handed in.",
    "FileNotFoundError": "A file of your own is not handed in, so your code cannot depend on one.",
    "MemoryError": "It ran out of memory.",
    "PermissionError": "Your instructor's grader refuses this too.",
}


class DidNotFinish(AssertionError):
    def __init__(self, message: str, fault: Fault, importing: bool = False) -> None:
        super().__init__(message + (" ({}:{})".format(*fault.where) if fault.where else ""))
        self.message, self.fault = message, fault
        self.importing = importing  # the file could not even be imported
        self.stub = is_stub(fault) and not importing  # the function is not written yet


class ScenarioRunner:
    def __init__(self, session: Session) -> None:
        self._session = session

    def run(self, scenario: str, /, **inputs: Any) -> Observation:
        """Call this function of the step's driver in the worker. The check fails unless it returns."""
        observation = self.try_to(scenario, **inputs)
        if observation.raised:
            raise raised_error(observation.raised)
        return observation

    def try_to(self, scenario: str, /, **inputs: Any) -> Observation:
        """The same, for a check that wants to look at `observation.raised`."""
        observation = self._session.observe(scenario, inputs)
        importing = observation is self._session.import_failure()
        if fault := observation.stopped:
            advice = (
                f" This was while the file was being imported. {GUARD}" if importing and fault.where else ""
            )
            raise DidNotFinish(fault.message + advice, fault, importing)
        if (fault := observation.raised) and (importing or is_stub(fault)):
            raise raised_error(fault, importing)
        return observation


def is_stub(fault: Fault) -> bool:
    return fault.type == STUB_ERROR


def raised_error(fault: Fault, importing: bool = False) -> DidNotFinish:
    error = f"{fault.type}: {fault.message}".rstrip(": .")
    if is_stub(fault) and not importing:
        return DidNotFinish(fault.message, fault)
    error += "" if error.endswith(("?", "!")) else "."
    parts = [f"Your file cannot be imported: {error}" if importing else f"Your code raised {error}"]
    if fault.type in ADVICE:
        parts.append(ADVICE[fault.type])
    if importing and fault.type in ("SystemExit", "EOFError"):
        parts.append(GUARD)
    return DidNotFinish(" ".join(parts), fault, importing)
