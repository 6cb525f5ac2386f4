"""The two ways in which the assistant gives up. Each message is written for the user."""


class BadInput(Exception):
    """An option, a session or a stored file is wrong. Nothing was run."""


class RunFailed(Exception):
    """The run cannot reach an answer. What it did so far is saved."""
