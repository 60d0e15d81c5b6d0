"""What must be measured to answer each key of a budget. docs/reference/budget.md has the table."""

from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

from ctbench.analysis.budget import requirements
from ctbench.analysis.budget.budget_file import Budget, Condition, DeviceLimit, Limit, Requirement
from ctbench.analysis.budget.cuts import is_named
from ctbench.analysis.budget.device import SERVICE_CALLS, DeviceSpec
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.stats import statistics
from ctbench.formats import cuts, faults
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import wear
from ctbench.formats.plan import Setting
from ctbench.formats.suites import described, update
from ctbench.hostutil.text import quoted, suggestion

# In place of a suite's name: the user's application if there is one, and else the workloads.
BUSY = "application or workload"

_RISE_SECONDS = 20  # The shortest window that tells whether memory or storage keeps rising.
_WEAR_SECONDS = 2 * wear.USUAL_PERIOD_SECONDS
_MOST_CUTS = 1000


class Measuring(NamedTuple):
    suites: tuple[str, ...] = ()
    window_s: int = 0  # The least for those of its suites that watch a window.
    settings: Mapping[Setting[Any], Any] = {}  # The least number, or what a list must hold.
    kinds: tuple[str, ...] = ()  # Of the figures that it rests on. Not all survive emulation.

    @property
    def has_cuts(self) -> bool:
        return any(self.settings.get(one) for one in cuts.COUNTS)


def of_budget(budget: Budget) -> dict[str, Measuring]:
    """By the budget's own word for each thing that it asks."""
    found = _of_device(budget.device) if budget.device else {}
    for limit in budget.limits:
        if isinstance(limit, Requirement):
            is_of_stack = limit.metric.casefold() == requirements.SETTINGS
            found[limit.metric] = Measuring(("application" if is_of_stack else "isolation",))
        elif isinstance(limit, Limit) and is_named(limit.metric):
            found[f"{limit.metric} {limit}"] = _of_cut_share(limit.amount.number)
        elif isinstance(limit, Limit):
            found[limit.metric] = _of_metric(limit.metric, budget, limit.line)
    return found | {name: _of_metric(name, budget, budget.prefer_line) for name in budget.prefer}


def is_about_cuts(limit: Condition) -> bool:
    """Whether power cuts settle it, and boots do not."""
    if isinstance(limit, DeviceLimit):
        return limit.metric == SERVICE_CALLS
    return is_named(limit.metric)


def _of_device(device: DeviceSpec) -> dict[str, Measuring]:
    """A line for each key of [device] that needs a measurement."""
    change = device.change if device.change in update.TYPICAL else "library"
    methods = ["plain"] if device.means == "plain" else ["plain", "delta"]
    updating: dict[Setting[Any], Any] = {update.CHANGES: [change], update.KINDS: ["plain"]}
    cutting = {cuts.BOOT_COUNT: 1, cuts.RUNNING_COUNT: 1}
    if device.updates_per_month:
        cutting |= {cuts.COUNT: 6, cuts.EDGE_COUNT: 4}
    survived = list(device.survives)
    table = {
        "ram": Measuring((BUSY,), _RISE_SECONDS),
        "flash": Measuring((BUSY, "storage"), _RISE_SECONDS),
        "endurance": Measuring((BUSY,), _WEAR_SECONDS, kinds=("writes",)),
        "updates_per_month": Measuring((update.NAME,), settings=updating),
        "data_allowance": Measuring((update.NAME,), settings=updating | {update.KINDS: methods}),
        "survives": Measuring((update.NAME,), settings=updating | {faults.WANTED: survived}),
        "power_cuts_per_year": Measuring((update.NAME,), settings=updating | cutting),
        "restarts_per_day": Measuring(("soak",)),
        "log_lines_per_day": Measuring(("soak",)),
    }
    return {key: needed for key, needed in table.items() if getattr(device, key)}


def _of_cut_share(percent: float) -> Measuring:
    """As many cuts as show that the share holds, if none of them does harm."""
    enough = next(
        n
        for n in count(1)
        if n == _MOST_CUTS or 100 * statistics.share_interval(0, n).high <= percent
    )
    return Measuring((update.NAME,), settings={cuts.COUNT: enough})


def _of_metric(pattern: str, budget: Budget, line: int | None) -> Measuring:
    name = catalogue.current_name(pattern.casefold())
    every = list(catalogue.declarations())
    first, fields = name.partition(".")[0], {}
    if entry := catalogue.entry(name):
        declared, fields = [entry.declared], entry.fields
    elif "*" in name and (first in described() or "*" in first):
        declared = [one for _, one in every if metrics.matches(one.name, name)]
    else:
        known = [one.name for _, one in every if "{" not in one.name]
        cause = f"no suite measures {quoted(pattern)}"
        raise InputError(cause, suggestion(name, known), budget.path, line)

    kinds = tuple(dict.fromkeys(one.measure.kind for one in declared))
    settings: dict[Setting[Any], Any] = {}
    if first == update.NAME:  # A pattern may stand for any change and any method.
        change, method = fields.get("change"), fields.get("means")
        settings[update.CHANGES] = [change] if change in update.TYPICAL else [*update.TYPICAL]
        settings[update.KINDS] = [method] if method else update.KINDS.default
    window_s = _WEAR_SECONDS if "writes" in kinds else 0
    return Measuring((first if first in described() else BUSY,), window_s, settings, kinds)
