"""Each module here defines the `SPEC` of a suite. Its namesake in the agent measures."""

import importlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.plan import Plan, Setting

# Once as soon as the system is up, in every iteration, once after them, or after even those.
When = Literal["start", "iteration", "end", "last"]

START_AND_STOP_SECONDS = 5  # An allowance, for one container.


class SuiteSpec(NamedTuple):
    when: When
    seconds: Callable[[Plan], float]  # What it takes on a Pi 4.
    settings: tuple[Setting[Any], ...] = ()
    metrics: tuple[MetricSpec, ...] = ()
    # While there is room beside those that decide, these speak for it, by their places.
    typical: Mapping[int, MetricSpec] = {}
    energy_each: MetricSpec | None = None  # For each unit of its work.
    # The part of `seconds` in which it hardly samples, and which a counted clock mostly skips.
    resting_seconds: Callable[[Plan], float] = lambda plan: 0


@cache
def described() -> dict[str, SuiteSpec]:
    names = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return {name: importlib.import_module(f"{__name__}.{name}").SPEC for name in names}
