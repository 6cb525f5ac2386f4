"""Step 34 in another style: lines and not a pattern, XML tags, and bodies in the order of loading."""

import json
import os
import string
from collections import namedtuple

import yaml

Skill = namedtuple("Skill", "name description body folder")


def parse(file):
    first, *lines = file.read_bytes().decode().lstrip("\ufeff").replace("\r\n", "\n").split("\n")
    end = lines.index("---")
    front = yaml.safe_load("\n".join(lines[:end]))
    name, description = front["name"], front["description"]
    assert first == "---" and name == file.parent.name and len(name) <= 64
    assert all(name.split("-")) and set(name) <= set(string.ascii_lowercase + string.digits + "-")
    assert description.strip() and len(description) <= 1024
    return Skill(name, description, "\n".join(lines[end + 1 :]), file.parent)


def find_skills(folder, report):
    found = {}
    for file in folder.glob("*/SKILL.md"):
        try:
            found[file.parent.name] = parse(file)
        except Exception as error:
            report(f"{file}: {error!r}")
    return [found[name] for name in sorted(found)]


def system_prompt(system, skills, messages):
    parts = [system] + [f"<skill name={skill.name}>{skill.description}</skill>" for skill in skills]
    for call in (call for message in messages for call in message.get("tool_calls") or ()):
        try:
            wanted = call["function"]["name"], json.loads(call["function"]["arguments"]).get("name")
        except Exception:
            continue
        parts += [f"<body>{skill.body}</body>" for skill in skills if wanted == ("load_skill", skill.name)]
    return "\n".join(dict.fromkeys(parts))


def read_resource(skill, path):
    base, file = os.path.realpath(skill.folder), os.path.realpath(os.path.join(skill.folder, path))
    if os.path.commonpath([base, file]) != base or not os.path.isfile(file):
        raise ValueError(path)
    with open(file, encoding="utf-8") as stream:
        return stream.read()
