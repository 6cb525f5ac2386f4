"""Chooses the days that grading plays. After a change to a table, run: python -m steps.trial.coverage PART

The days hold every variant of every trouble, and every pair of two kinds of trouble that can bear on
each other. No list of mistakes has a part in the choice.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from grader.api.commands import PUBLIC_SEED, find_course
from steps.trial.part import Part, parts_for
from steps.trial.troubles import Recipe, Table

CANDIDATES = 20  # for each day, improved one trouble at a time
Goal = tuple[str, ...]


def random_recipes(part: Part, steps: frozenset[int], seed: str) -> Iterator[Recipe]:
    """Without end. Each has about a quarter of the kinds of trouble."""
    rng, kinds = random.Random(f"{seed}/days"), _by_kind(part.troubles)
    while True:
        chosen = (rng.choice(names) for names in kinds.values() if rng.random() < 0.25)
        yield part.troubles.within(part.troubles.recipe({*chosen, *part.ordinary}), steps)


def goals_of(table: Table, recipe: Recipe) -> set[Goal]:
    """Beside a trouble that hides others, only the pairs with that trouble count."""
    hiding = {name for name in recipe if table[name].hides}
    groups = [*((name,) for name in recipe), *combinations(recipe, 2)]
    return {goal for group in groups if hiding <= set(group) and (goal := _goal(table, group))}


def uncovered(part: Part, recipes: list[Recipe]) -> set[Goal]:
    table = part.troubles
    groups = [*((name,) for name in table), *combinations(table, 2)]
    goals = {goal for group in groups if (goal := _goal(table, group))}
    return goals.difference(*(goals_of(table, recipe) for recipe in recipes))


def _goal(table: Table, names: tuple[str, ...]) -> Goal | None:
    """In a pair, any variant of a kind will do. But each value of a setting must meet what it bears on."""
    if len(names) == 1:
        return names
    first, second = (table[name] for name in names)
    is_apart = any(a.bears_on and not a.bears_on & b.steps for a, b in ((first, second), (second, first)))
    if is_apart or (first.is_apart and second.is_apart) or first.kind == second.kind:
        return None
    return tuple(each.name if each.bears_on else each.kind for each in (first, second))


def choose(part: Part) -> list[Recipe]:
    """Greedily: the next day is the one that meets the most new goals for its effort."""
    rng, table, chosen = random.Random(0), part.troubles, []
    left = uncovered(part, [task.recipe for task in part.tasks])

    def merit(recipe: Recipe) -> float:
        return len(goals_of(table, recipe) & left) / part.effort(part.build(recipe, PUBLIC_SEED))

    def improved(recipe: Recipe) -> Recipe:
        best = merit(recipe)
        for name in rng.sample(list(table), len(table)):
            others = [each for each in recipe if table[each].kind != table[name].kind]
            changed = table.recipe({*others, *part.ordinary} | ({name} - set(recipe)))
            if (value := merit(changed)) > best:
                recipe, best = changed, value
        return recipe

    while left:
        kinds = _by_kind(table)
        goals = rng.choices(sorted(left), k=CANDIDATES)
        wanted = [{rng.choice(kinds.get(each, [each])) for each in goal} for goal in goals]
        starts = [table.recipe({*names, *part.ordinary}) for names in wanted]
        chosen.append(max(map(improved, starts), key=merit))
        left -= goals_of(table, chosen[-1])
    return chosen


def _by_kind(table: Table) -> dict[str, list[str]]:
    kinds = defaultdict(list)
    for trouble in table.values():
        kinds[trouble.kind].append(trouble.name)
    return dict(kinds)


def main() -> None:
    course = find_course()
    course.add_to_import_path()
    for part in parts_for(course.steps_of(int(sys.argv[1]))):
        recipes, path = choose(part), part.folder / "days.json"
        path.write_text(json.dumps([" ".join(each) for each in recipes], indent=0) + "\n", encoding="utf-8")
        print(f"Wrote {len(recipes)} days to {path.relative_to(course.root)}.")


if __name__ == "__main__":
    main()
