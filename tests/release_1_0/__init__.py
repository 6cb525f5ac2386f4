"""Release 1.0, frozen. What worked with it must work with every later release, so never edit the data here.

lab.zip      a lab that 1.0 laid out, less its docs. It has the example step 11, a course file, a made-up
             class with its results and cache in grades/, and a progress.json
scores.json  1.0's catalogue of mistakes: the edits to its answer key, and the points that 1.0 gave
"""

import json
import re
import zipfile
from pathlib import Path

with zipfile.ZipFile(Path(__file__).with_name("lab.zip")) as _archive:
    LAB = {name: _archive.read(name) for name in _archive.namelist()}
SCORES = json.loads(Path(__file__).with_name("scores.json").read_bytes())
FINISHED = {
    f"lab/{name}": re.sub(rb"(?m)^ *# (begin step|end step|stub:).*\n", b"", LAB[f"steps/solution/{name}"])
    for name in ("agent.py", "physics.py", "claude_agent.py")
}


def with_mistake(name):
    file, edits = SCORES[name]["file"], SCORES[name]["edits"]
    source = FINISHED[file].decode()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        source = source.replace(old, new)
    return {**FINISHED, file: source.encode()}
