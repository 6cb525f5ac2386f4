"""Whether a person wrote a value in a message. Step 24 builds on this."""

import re

# A number that stands alone: the 40 in "$40." but not the 1003 in "A-1003", nor the 5 in "2.5".
NUMBER = re.compile(r"(?<![\w.,/:-])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\w-]|[.,/:]\d)")
BEFORE_WORD = r"""(?<![^\s"'“‘(<\[#])"""
AFTER_WORD = r"""(?=[.,;:!?"'”’)>\]]*(?:\s|$))"""


def mentions(text: str, value: object) -> bool:
    """Whether the text has this number, or this string as whole words in any letter case.

    "Refund $1,200.00 on A-1003." mentions "refund", 1200 and "A-1003", but not "A-100" or 1003.
    Nothing mentions an empty string, a boolean, None, a list or a dict.
    """
    if isinstance(value, str) and value.strip():
        return bool(re.search(BEFORE_WORD + re.escape(value) + AFTER_WORD, text, re.IGNORECASE))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return any(float(number.replace(",", "")) == value for number in NUMBER.findall(text))
    return False
