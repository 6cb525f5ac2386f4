"""The ledger: a SQLite file with a row for each side effect. Step 23 reads and writes the rows."""

import sqlite3
from pathlib import Path

from support.assistant.errors import BadInput

FORMAT_VERSION = 1  # kept in SQLite's user_version
LOCK_WAIT_SECONDS = 30
SCHEMA = """
CREATE TABLE actions (
    key     TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    cents   INTEGER NOT NULL,
    status  TEXT NOT NULL,
    content TEXT
)
"""


def open_ledger(path: Path) -> sqlite3.Connection:
    """Each statement on the connection is committed at once, unless it follows a BEGIN."""
    try:
        ledger = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        with ledger:
            ledger.execute("BEGIN IMMEDIATE")  # two new processes must not both create the table
            [version] = ledger.execute("PRAGMA user_version").fetchone()
            if version == 0:
                ledger.execute(SCHEMA)
                ledger.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    except sqlite3.Error as error:
        raise BadInput(f"Cannot open the ledger {path}: {error}.") from None
    if version not in (0, FORMAT_VERSION):
        ledger.close()
        raise BadInput(f"The ledger {path} has version {version}. This release reads {FORMAT_VERSION}.")
    return ledger
