"""Given. Ranks the paragraphs of lab/notes/ against a query, with the BM25 of SQLite's full-text search."""

import re
from contextlib import closing
from pathlib import Path

PASSAGES = [
    (path.name, " ".join(paragraph.split()))
    for path in sorted(Path(__file__).with_name("notes").glob("*.md"))
    for paragraph in path.read_text(encoding="utf-8").split("\n\n")
    if paragraph.strip() and not paragraph.startswith("#")
]
COMMON_WORDS = {"a", "an", "and", "are", "do", "does", "for", "how", "in", "is", "of", "the", "to", "what"}


def retrieve(query: str, k: int = 3) -> list[dict[str, str]]:
    """Up to k passages, best first, each as {"source": a file's name, "text": the passage}."""
    import sqlite3  # here, so that a Python built without it can still do the other steps

    words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in COMMON_WORDS][:50]
    if not words:
        return []
    any_word = " OR ".join(f'"{word}"' for word in words)  # quoted, so that no word is read as an operator
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE notes USING fts5(source UNINDEXED, text, tokenize=porter)")
        index.executemany("INSERT INTO notes VALUES (?, ?)", PASSAGES)
        best = index.execute(
            "SELECT source, text FROM notes WHERE notes MATCH ? ORDER BY bm25(notes) LIMIT ?",
            (any_word, max(k, 0)),
        )
        return [{"source": source, "text": text} for source, text in best]
