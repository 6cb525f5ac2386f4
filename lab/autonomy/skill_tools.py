"""Given. Puts step 34's prompt into each request, and offers the tools that load a skill."""

from dataclasses import dataclass
from typing import Any

from runtime import Extension, Run
from support.assistant.interfaces import Model
from support.replies import Json
from support.toolbox import Tool, tool

# The user chose the folder of skills, so their text is trusted, as the system prompt is.
DECLARED = {"read_only": True, "trusted": True, "private": False, "outbound": False}


@dataclass
class SkillTools(Extension):
    module: Any  # yours
    skills: list[Any]

    def tools(self, run: Run) -> list[Tool]:
        @tool(**DECLARED)
        def load_skill(name: str) -> str:
            """Add the instructions of one of your skills to your system prompt."""
            return f"{self._named(name).name} is loaded."

        @tool(**DECLARED)
        def read_skill_file(name: str, path: str) -> str:
            """Read a file that a skill's instructions point to."""
            return str(self.module.read_resource(self._named(name), path))

        return [load_skill, read_skill_file] if self.skills else []

    def around_model(self, run: Run, model: Model) -> Model:
        return WithSkills(self, run, model)

    def _named(self, name: str) -> Any:
        for skill in self.skills:
            if skill.name == name:
                return skill
        raise ValueError(
            f"There is no skill {name}. There are: {', '.join(each.name for each in self.skills)}."
        )


@dataclass
class WithSkills:
    extension: SkillTools
    run: Run
    model: Model

    def complete(self, request: Json) -> Json:
        first, *rest = request["messages"]
        if first["role"] == "system" and "load_skill" in self.run.tools:
            whole = self.run.session.run.messages  # with all that compaction hides
            system = self.extension.module.system_prompt(first["content"], list(self.extension.skills), whole)
            request = {**request, "messages": [{**first, "content": system}, *rest]}
        return self.model.complete(request)
