"""Release 1.0, frozen. What users stored with it must open in every later release, so never edit lab.zip.

It is a lab that 1.0 laid out, less its docs. It has the example step 11, a course file, a made-up class with
its results and cache in grades/, and a progress.json.
"""

import re
import zipfile
from pathlib import Path

with zipfile.ZipFile(Path(__file__).with_name("lab.zip")) as _archive:
    LAB = {name: _archive.read(name) for name in _archive.namelist()}
FINISHED = {
    f"lab/{name}": re.sub(rb"(?m)^ *# (begin step|end step|stub:).*\n", b"", LAB[f"steps/solution/{name}"])
    for name in ("agent.py", "physics.py", "claude_agent.py")
}
