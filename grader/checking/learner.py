"""The `learner` fixture: how a check runs the learner's code without ever importing it."""

from typing import Any

from grader.checking.attempt import Attempt
from grader.worker.observation import Observation, Trouble

GUARD = 'Code that runs your agent belongs under `if __name__ == "__main__":`.'
ADVICE = {
    "SystemExit": "That is sys.exit(), or a command line that started by itself.",
    "EOFError": "Nobody is at the keyboard, so input() cannot work.",
    "ModuleNotFoundError": "Only this file is handed in, and it may import only what its docstring allows.",
    "MemoryError": "It ran out of memory.",
    "PermissionError": "While it is checked, your code can use files in its working folder, and no network.",
}


class DidNotFinish(AssertionError):
    def __init__(self, message: str, trouble: Trouble) -> None:
        super().__init__(message + (" ({}:{})".format(*trouble.where) if trouble.where else ""))
        self.message, self.trouble = message, trouble


class Learner:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt

    def run(self, scenario: str, /, **inputs: Any) -> Observation:
        """Call this function of the step's driver in the worker. The check fails unless it returns."""
        observation = self.try_to(scenario, **inputs)
        if observation.raised:
            raise raised_error(observation.raised)
        return observation

    def try_to(self, scenario: str, /, **inputs: Any) -> Observation:
        """The same, for a check that wants to look at `observation.raised`."""
        observation = self._attempt.observe(scenario, inputs)
        importing = observation is self._attempt.import_failure()
        if trouble := observation.stopped:
            advice = (
                f" This was while the file was being imported. {GUARD}" if importing and trouble.where else ""
            )
            raise DidNotFinish(trouble.message + advice, trouble)
        if (trouble := observation.raised) and (importing or _is_stub(trouble)):
            raise raised_error(trouble, importing)
        return observation


def _is_stub(trouble: Trouble) -> bool:
    return trouble.type == "NotImplementedError" and "not written yet" in trouble.message


def raised_error(trouble: Trouble, importing: bool = False) -> DidNotFinish:
    error = f"{trouble.type}: {trouble.message}".rstrip(": .")
    if _is_stub(trouble) and not importing:
        return DidNotFinish(trouble.message, trouble)
    error += "" if error.endswith(("?", "!")) else "."
    parts = [f"Your file cannot be imported: {error}" if importing else f"Your code raised {error}"]
    if trouble.type in ADVICE:
        parts.append(ADVICE[trouble.type])
    if importing and trouble.type in ("SystemExit", "EOFError"):
        parts.append(GUARD)
    return DidNotFinish(" ".join(parts), trouble)
