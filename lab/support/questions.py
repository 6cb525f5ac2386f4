"""Reads a --questions file: JSON Lines, with a "question" on each."""

import json
from pathlib import Path


def read_questions(path: Path) -> list[str]:
    """All of the questions, so that a bad line is found before any request is paid for."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object[: error.start].count(b"\n") + 1
        raise ValueError(f"{path}, line {line_number}: not UTF-8. Save the file as UTF-8.") from None

    questions = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: not JSON ({getattr(error, 'msg', error)}).") from None
        question = record.get("question") if isinstance(record, dict) else None
        if not isinstance(question, str) or not question.strip():
            raise ValueError(f'{path}, line {number}: expected an object such as {{"question": "..."}}.')
        questions.append(question)
    if not questions:
        raise ValueError(f"{path} holds no questions.")
    return questions
