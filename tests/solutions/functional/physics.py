"""Steps 8 and 9 in another style: the specs are computed, and the search answers in JSON."""

import inspect
import json

import retrieval
from particles import LOOKUP_SPEC, MASS_SPEC, invariant_mass, pdg_lookup  # noqa: F401
from tools import tool_spec

SYSTEM = "You are a physicist."


class Forbidden(ValueError):
    pass


def two_body_decay_momentum(M, m1, m2):
    if not (M > 0 and min(m1, m2, M - m1 - m2) >= 0):
        raise Forbidden(f"no such decay: {M} -> {m1} + {m2}")
    kallen = (M - m1 - m2) * (M + m1 + m2) * (M - m1 + m2) * (M + m1 - m2)
    return f"p = {kallen**0.5 / M / 2:.6e} GeV"


def search_docs(query):
    hits = retrieval.retrieve(k=5, query=query)
    if not hits:
        return json.dumps({"error": "no match", "query": query[:500]})
    share = 1000 // len(hits) if len(hits) < 4 else 210
    texts = (json.dumps([[hit["source"], hit["text"][:share]] for hit in hits[:n]]) for n in range(5, 0, -1))
    return next(text for text in texts if len(text) <= 1200)


def described(function, kind, meaning):
    properties = {
        name: {"type": kind, "description": meaning} for name in inspect.signature(function).parameters
    }
    return tool_spec(function.__name__, function.__name__.replace("_", " "), properties)


DECAY_SPEC = described(two_body_decay_momentum, "number", "a mass (GeV/c^2)")
SEARCH_SPEC = described(search_docs, "string", "words")
TOOL_SPECS = [LOOKUP_SPEC, MASS_SPEC, DECAY_SPEC, SEARCH_SPEC]
