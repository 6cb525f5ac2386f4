"""A table of troubles: the things that real desks, customers, models, servers and tools do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

Recipe = tuple[str, ...]  # names of troubles, in the table's order
Change = Callable[..., None]


@dataclass(frozen=True)
class Trouble:
    name: str  # such as "server:429", which is one variant of the kind "server"
    rule: str  # the one that most likely deals with it
    steps: frozenset[int]  # an agent needs all of these to get through it
    apply: Callable[[Any], None]  # changes the draft of a day
    bears_on: frozenset[int]  # for a setting: the steps whose troubles it changes
    hides: bool  # other troubles of the same day may then show less
    is_apart: bool  # it has visits of its own, which only a setting can change

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]


class Table(dict[str, Trouble]):
    """Troubles are applied in the order in which they were added."""

    def add(
        self,
        rule: str,
        variants: Mapping[str, Any] | None = None,
        *,
        needs: Iterable[int] = (),
        bears_on: Iterable[int] = (),
        hides: bool = False,
        is_apart: bool = False,
    ) -> Callable[[Change], Change]:
        """Decorates a function of the draft. With `variants`, it also gets one of their values."""
        steps = frozenset({int(rule.partition(".")[0]), *needs})

        def register(change: Change) -> Change:
            kind = change.__name__.replace("_", "-")
            forms = {f"{kind}:{name}": (value,) for name, value in (variants or {}).items()} or {kind: ()}
            for name, values in forms.items():
                self[name] = Trouble(
                    name, rule, steps, _with(change, values), frozenset(bears_on), hides, is_apart
                )
            return change

        return register

    def recipe(self, names: Iterable[str]) -> Recipe:
        order = list(self)
        return tuple(sorted(names, key=order.index))

    def within(self, recipe: Recipe, steps: frozenset[int]) -> Recipe:
        """Without the troubles that need another step. A handout may not even have those."""
        return tuple(name for name in recipe if name in self and self[name].steps <= steps)


def _with(change: Change, values: tuple[Any, ...]) -> Callable[[Any], None]:
    return lambda draft: change(draft, *values)
