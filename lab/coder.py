"""Given. `python lab/coder.py DIR "TASK"`: a coding agent made of your steps. See docs/part-three.md."""

if __name__ == "__main__":
    import name_clashes  # noqa: F401 - it names a file of yours that hides a package

import importlib
import sys

from autonomy.coding import main

SYSTEM = (
    "You are a coding agent, and work on one project with your tools. Make one tool call, and wait for its "
    "result before the next. Read a file before you edit it. Make the smallest change that does the task, "
    "and then run the tests. If a tool returns an error, read it, and correct the call. End with one or two "
    "sentences on what you did."
)

if __name__ == "__main__":
    sys.exit(main(SYSTEM, importlib.import_module))
