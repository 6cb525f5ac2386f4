"""Mistakes in step 34, in the form of tests/mistakes.py."""

READ = '(folder / "SKILL.md").read_text("utf-8-sig")'
LAYOUT = r"(?P<front>.*?)^--- *$"
CAUGHT = "except (ValueError, OSError, yaml.YAMLError) as error:"
LOADED = " if skill.name in asked_for]"
INSIDE = "not file.is_relative_to(skill.folder.resolve())"

# fmt: off
BY_RULE: dict[str, dict[str, tuple[str, ...]]] = {
    "34.1": {
        "in the reverse order": ("sorted(folder.iterdir())", "sorted(folder.iterdir(), reverse=True)"),
        "skills at any depth": ("sorted(folder.iterdir())", 'sorted(folder.rglob("*"))'),
        "every other file is reported": ('if (each / "SKILL.md").exists():', "if True:"),
        "a byte order mark breaks it": (READ, READ.replace("-sig", "")),
        "Windows line ends break it": (READ, '(folder / "SKILL.md").read_bytes().decode("utf-8-sig")'),
        "split at any three hyphens": (LAYOUT, "(?P<front>.*?)---"),
        "split at the last line of hyphens": (LAYOUT, "(?P<front>.*)^--- *$"),
    },
    "34.2": {
        "bad YAML stops everything": (CAUGHT, "except (ValueError, OSError) as error:"),
        "skipped in silence": ('report(f"The skill {each.name} is skipped: {error}")', "pass"),
        "the report has no name": ("The skill {each.name} is", "A skill is"),
        "YAML may build objects": ('yaml.safe_load(parts["front"])', 'yaml.load(parts["front"], yaml.FullLoader)'),
        "the name need not be the folder's": ("if name != folder.name:", "if not isinstance(name, str):"),
        "only the name's start is checked": ("NAME.fullmatch", "NAME.match"),
        "a blank description": (" or not description.strip()", ""),
        "the longest name is refused": ("len(name) > 64", "len(name) >= 64"),
    },
    "34.3": {
        "every body is loaded": (LOADED, "]"),
        "no descriptions": (": {skill.description}", ""),
        "descriptions are cut": ("{skill.description}", "{skill.description[:200]}"),
        "the job's prompt is lost": ("join([system, ", "join(["),
        "a heading with no skills": ("if not skills:", "if False:"),
    },
    "34.4": {
        "no body is ever loaded": (LOADED, " if False]"),
        "only recent messages count": ("for message in messages for", "for message in messages[-10:] for"),
        "a body for each call": (LOADED, " for name in asked_for if name == skill.name]"),
        "any tool loads it": ('if call["name"] == "load_skill":', "if True:"),
        "bad arguments raise": ("except (ValueError, TypeError, KeyError):", "except ValueError:"),
        "loaded for every customer": ("asked_for = list(names_asked_for(messages))", 'asked_for = vars(system_prompt).setdefault("loaded", [])\n    asked_for += names_asked_for(messages)'),
    },
    "34.5": {
        "a linked skill is refused": (INSIDE, "not file.is_relative_to(skill.folder)"),
        "any two dots are refused": (INSIDE, f'".." in path or {INSIDE}'),
    },
    "34.6": {
        "no check": (f"{INSIDE} or ", ""),
        "another skill's files": (INSIDE, "not file.is_relative_to(skill.folder.resolve().parent)"),
        "paths compared as text": (INSIDE, "not str(file).startswith(str(skill.folder.resolve()))"),
        "links are not followed": ("os.path.realpath(skill.folder / path)", "os.path.abspath(skill.folder.resolve() / path)"),
    },
}
