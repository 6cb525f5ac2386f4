"""Given. Importing this stops the program if a file in lab/ hides a package that the lab needs.

Python looks in lab/ first, so `import openai` would load a scratch file named openai.py.
"""

import importlib
import os
import sys

LAB = os.path.dirname(os.path.realpath(__file__))
NEEDED = ("openai", "jsonschema", "argparse", "sqlite3", "shlex")  # and all that these import
OPTIONAL = ("anthropic", "mcp")


def clashes() -> list[str]:
    path = list(sys.path)
    sys.path[:] = [folder for folder in path if os.path.realpath(folder) != LAB]
    try:
        for name in NEEDED:
            importlib.import_module(name)
    finally:
        sys.path[:] = path
    taken = {*sys.modules, *OPTIONAL} - {__name__}
    return [
        name
        for name in sorted(os.listdir(LAB))
        if name.removesuffix(".py") in taken
        and (name.endswith(".py") or os.path.isfile(os.path.join(LAB, name, "__init__.py")))
    ]


if found := clashes():
    print(f"{os.path.join(LAB, found[0])} hides a package of the same name. Rename it.", file=sys.stderr)
    sys.exit(2)
