"""Each module here defines `measure`, for the suite that its namesake in the formats describes."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.formats import planning
from ctbench.formats.plan import Plan
from ctbench.formats.results import Reading
from ctbench.formats.suites import When, described


class Suite(NamedTuple):
    name: str
    measure: Callable[[Bench], Reading]
    seconds: Callable[[Plan], float]


def load(name: str) -> Suite:
    measure = importlib.import_module(f"{__name__}.{name}").measure
    return Suite(name, measure, described()[name].seconds)


def selected(chosen: Plan, when: When) -> list[Suite]:
    """Only these are loaded, since all that the agent holds is in the figures."""
    whens: list[When] = ["end", "last"] if when == "end" else [when]
    return [load(name) for name in planning.chosen_for(chosen, *whens)]
