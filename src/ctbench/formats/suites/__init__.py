"""Each module here defines the `DESCRIPTION` of a suite. Its namesake in the agent measures."""

import importlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctbench.formats.measuring.metrics import Quantity
from ctbench.formats.plan import Plan, Setting

# Once as soon as the system is up, in every iteration, once after them, or after even those.
When = Literal["start", "iteration", "end", "last"]

START_AND_STOP_SECONDS = 5  # An allowance, for one container.


class Description(NamedTuple):
    when: When
    seconds: Callable[[Plan], float]  # What it takes on a Pi 4.
    settings: tuple[Setting[Any], ...] = ()
    metrics: tuple[Quantity, ...] = ()
    # While there is room beside those that decide, these speak for it, by their places.
    typical: Mapping[int, Quantity] = {}
    energy_each: Quantity | None = None  # For each unit of its work.


@cache
def described() -> dict[str, Description]:
    names = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return {name: importlib.import_module(f"{__name__}.{name}").DESCRIPTION for name in names}
