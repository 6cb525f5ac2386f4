"""Step 24's stub imported this in release 2.0, so learners' files from then still do."""


def mentions(text: str, value: object) -> bool:
    """Always False, as rule 24.4 now says: nothing in a question releases a call."""
    return False
