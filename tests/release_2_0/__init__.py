"""Release 2.0, frozen. What users stored with it must open in every later release, so never edit lab.zip.

It is a handout for steps 3, 4, 5 and 21, less most of the engine and the docs. Its lab/agent.py has the
answer to steps 1, 2, 6 and 7, as 2.0 gave it.
"""

import zipfile
from pathlib import Path

with zipfile.ZipFile(Path(__file__).with_name("lab.zip")) as _archive:
    HANDOUT = {name: _archive.read(name) for name in _archive.namelist()}
