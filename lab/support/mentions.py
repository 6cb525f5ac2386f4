"""Only the stub of step 24 in release 2.0 imports this. It says what to change in such a file."""


def mentions(text: str, value: object) -> bool:
    raise NotImplementedError(
        "The rules of step 24 have changed: no word in a question releases a call. In production/"
        "injection.py, delete the code that calls `mentions`, and its import. Then add the new rule 24.3."
    )
