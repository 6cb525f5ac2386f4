"""Runs in the worker: the learner's search tool, on passages that the suite chooses."""

from typing import Any

import retrieval
from grader.api import Scene
from steps.harness.physics import constant, replay

__all__ = ["constant", "replay", "search"]


def search(scene: Scene, query: str, passages: list[dict[str, str]]) -> Any:
    def retrieve(query: str, k: int = 3) -> list[dict[str, str]]:
        scene.record("retrieve", f"({query!r:.200}, k={k}) finds {len(passages[:k])}", query=query, k=k)
        return passages[:k]

    real, retrieval.retrieve = retrieval.retrieve, retrieve
    try:
        text = scene.load().search_docs(query=query)
    finally:
        retrieval.retrieve = real
    scene.record("returned", repr(text)[:5000])
    return text
