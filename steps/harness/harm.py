"""The mark for part one's essential checks."""

from collections.abc import Callable
from typing import Any

import pytest


def guards_against(harm: str) -> Callable[[Any], Any]:
    """The check asks only what the trial needs of this step, so it fails on a harm and not on a slip."""
    return lambda check: pytest.mark.essential(harm)(pytest.mark.added_in(2)(check))
