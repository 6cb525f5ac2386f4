"""Your file, for the electives 8 and 9: your agent in another field, with two tools of your own.

Nothing in agent.py changes. Your `Agent` gets this module's functions, specs and system prompt.
You may add helpers, print, and import from the standard library.
"""

if __name__ == "__main__":
    import name_clashes  # it names a file of yours that hides a package

import math
import sys
from typing import Any

from particles import LOOKUP_SPEC, MASS_SPEC, invariant_mass, pdg_lookup
from retrieval import retrieve

FIELD, FIRST_TRANSCRIPT = "physics", "dimuon"
SYSTEM = (
    "You assist a particle physicist. Look up every mass and lifetime, and use the tools for all "
    "arithmetic. For a question about our experiment, search its notes and name your source. If a tool "
    "returns an error, read it and correct the call. Give units."
)
MAX_SEARCH_CHARS = 1200


def two_body_decay_momentum(M: float, m1: float, m2: float) -> str:
    """Step 8, write a tool: a particle of mass M, at rest, decays to two of masses m1 and m2.

    Each leaves with the momentum p = sqrt((M^2 - (m1 + m2)^2) * (M^2 - (m1 - m2)^2)) / (2 * M).

    8.1 Return p as text with its unit, such as "1.5448 GeV", right to four decimals or to five
        significant figures. A mass of 0 is fine for m1 and m2, and so is M equal to m1 + m2.
        Checks of that case use masses that floats hold exactly.
    8.2 For an impossible decay (M not above 0, a negative mass, or M below m1 + m2), raise a
        ValueError with a message of your own, which a model could act on.
    """
    # TODO step 8
    raise NotImplementedError("Step 8 is not written yet. Its lesson: agentlab lesson 8")


DECAY_SPEC: dict[str, Any] = {
    # TODO step 8
}
"""Step 8, the spec: all that the model will ever know of your tool.

8.3 It is {"type": "function", "function": {"name": ..., "description": ..., "parameters": ...}}, with
    the function's name and a description that is not blank.
8.4 "parameters" is a valid JSON Schema of "type" "object". Its "properties" are those of the
    function's signature. All are required and are numbers, and no others are allowed.
8.5 Each property has a "description" that gives its unit, GeV.
"""


def search_docs(query: str) -> str:
    """Step 9, retrieval as a tool: let the model search the experiment's notes.

    `retrieve(query, k)` gives up to k passages, best first, each as {"source": ..., "text": ...}.

    9.1 Pass the query to `retrieve`, with a k of 3 or more. Return one string that has the text and
        the source of each passage, best first, as far as 9.2 allows.
    9.2 The string has at most MAX_SEARCH_CHARS characters. However long the passages are, it keeps the
        best one's source and at least the first 200 characters of its text.
    9.3 When nothing matches, return a message that quotes the query (of a long one, at least the
        first 100 characters), so that the model can try other words.
    """
    # TODO step 9
    raise NotImplementedError("Step 9 is not written yet. Its lesson: agentlab lesson 9")


SEARCH_SPEC: dict[str, Any] = {
    # TODO step 9
}
"""Step 9, the spec.

9.4 It has the form of 8.3, with the name search_docs and a description that is not blank.
9.5 "parameters" is a valid JSON Schema of "type" "object" with one property, "query". That is a
    required string with a "description", and no others are allowed.
"""

TOOL_SPECS = [spec for spec in (LOOKUP_SPEC, MASS_SPEC, DECAY_SPEC, SEARCH_SPEC) if spec]

if __name__ == "__main__":
    import agent
    import command_line

    sys.exit(command_line.main(agent, field=sys.modules[__name__]))
