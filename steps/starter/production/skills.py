"""Your file, for step 34: skills, which are instructions that the model loads when it needs them.

A skill is a folder with a file SKILL.md, in the Agent Skills format:

    ---
    name: damaged-parcels
    description: What to do when a parcel arrives broken. Use it before you promise a refund.
    ---
    Ask for a photo first...

You may add helpers, and import from the standard library and yaml.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Message = dict[str, Any]  # in the chat completions format


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path


def find_skills(folder: Path, report: Callable[[str], object]) -> list[Skill]:
    r"""Step 34, skills: which skills are there?

    34.1 Return a Skill for each folder directly in `folder` that has a SKILL.md, sorted by name, and pass
        over everything else in silence. The file is UTF-8, perhaps with a byte order mark or "\r\n" line
        ends. Its first line is "---". YAML follows, up to the next line that is just "---", and the rest
        is the body. Keys other than "name" and "description" are ignored. Not graded: white space at the
        ends of the description and the body, the body's line ends, and spaces after a "---".
    34.2 Leave a broken skill out, call `report` once with a text that has its folder's name, and go on.
        A skill is broken if its file is not as 34.1 says, if `yaml.safe_load` does not give a dict, or
        unless both of these are strings: a "name" that equals the folder's name and has 1 to 64 of a-z,
        0-9 and "-", with no "-" first, last or twice in a row; and a "description" of at most 1,024
        characters that is not blank.
    """
    # TODO step 34
    return []


def system_prompt(system: str, skills: list[Skill], messages: list[Message]) -> str:
    """Step 34, loading: what is the model told about its skills in the next request?

    `messages` is the whole conversation, with all that compaction has hidden from the model. The model
    loads a skill by calling the tool load_skill with the arguments {"name": ...}. That tool only says
    "loaded": the body goes here, because compaction never drops the system prompt.

    34.3 Return `system`, followed by the name and the description of every skill, and by the body of no
        skill that is not loaded. With no skills, return `system` as it is.
    34.4 Add the body of each loaded skill, once. A skill is loaded if any message's "tool_calls" has a
        call of load_skill with its name. A call that names no skill, or whose arguments are not a JSON
        object, loads nothing. Keep no state, and return the same text until another skill is loaded.
    """
    # TODO step 34
    return system


def read_resource(skill: Skill, path: str) -> str:
    """Step 34, resources: a body may point to other files of its skill, and the model asks for one.

    34.5 Return the text of the UTF-8 file at `path`, which is taken from the skill's folder. That folder
        may itself be a link. Not graded: line ends and a byte order mark.
    34.6 Raise ValueError if, with every ".." and link resolved, the path is not an existing file inside
        the skill's own folder, or if the file is not UTF-8.
    """
    # TODO step 34
    raise ValueError("A skill's files cannot be read yet. See step 34.")
