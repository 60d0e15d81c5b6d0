"""Completes a plan so that it answers a budget, and says what a target cannot answer."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctbench.analysis.budget import measurements
from ctbench.analysis.budget.budget_file import Budget, Limit
from ctbench.analysis.budget.measurements import BUSY, Measuring
from ctbench.formats import cuts, faults, planning, settings
from ctbench.formats.apps import applications
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import counting, wear
from ctbench.formats.plan import PRESET, Plan, Setting
from ctbench.formats.results import SURVIVING, Cpu
from ctbench.formats.suites import application, described, idle, workload
from ctbench.hostutil.text import joined
from ctbench.targets import plan_edits

WINDOWS = {"idle": idle.SECONDS, "workload": workload.SECONDS, "application": application.SECONDS}

Values = dict[Setting[Any], Any]


class TargetTraits(NamedTuple):
    """What decides which questions a target can answer."""

    cpu: Cpu = "real"
    is_owners_system: bool = False  # Reached over SSH, so nothing may harm it.
    has_several_engines: bool = False


@dataclass(frozen=True)
class BudgetPlan:
    budget: Budget
    plan: Plan
    needs: Mapping[str, Measuring]  # By the budget's words, with the suites by their own names.

    def unanswered(self, target: TargetTraits) -> list[str]:
        """A sentence for each reason why something in the budget will stay open."""
        asked: dict[str, list[str]] = {}
        for key, needed in self.needs.items():
            for why in _obstacles(needed, self.plan, target):
                asked.setdefault(why, []).append(key)
                break
        for limit in self.budget.limits:
            if isinstance(limit, Limit) and (why := self._unlike_limit(limit, target)):
                asked.setdefault(why, []).append(limit.metric)
        return [f"{joined(keys, 8)}: {why}." for why, keys in asked.items()]

    def doubts(self) -> list[str]:
        """What may stay open, depending on what the application does."""
        plan, said = self.plan, []
        is_loaded = any(plan.of(name, applications.LOAD) for name in applications.names(plan))
        writing = [
            key
            for key, needed in self.needs.items()
            if "writes" in needed.kinds and "application" in needed.suites
        ]
        if writing and not is_loaded and plan[application.SECONDS] < wear.SILENCE_SECONDS:
            said.append(
                f"{joined(writing, 8)}: your application has no load. If it writes nothing at "
                f"rest, give it a load in a plan, or set {application.SECONDS.key} = "
                f"{wear.SILENCE_SECONDS}."
            )
        return said

    def _unlike_limit(self, limit: Limit, target: TargetTraits) -> str:
        if limit.rule == "max_regression":
            return "this needs earlier results; give them to `ctbench choose` with --against"
        is_cpu = limit.metric in self.needs and self.needs[limit.metric].kinds == ("cpu",)
        is_share = limit.amount.unit == "%" and limit.rule == "max_overhead"
        is_timed = any(limit.amount.to(unit) is not None for unit in counting.UNITS)
        if target.cpu == "counted" and is_cpu and is_timed and limit.amount.unit and not is_share:
            return "a counted clock gives instructions; write the limit in those, or use a board"
        return ""


def for_budget(
    budget: Budget, plan: Plan, *, is_users: bool, boots: int = 0, harmless: bool = False
) -> BudgetPlan:
    """What a plan that `is_users` states stays. `boots` is for a plan that states none."""

    def is_stated(setting: Setting[Any]) -> bool:
        return is_users and plan.states(setting)

    busy = "application" if applications.is_named(plan) else "workload"
    needs = {
        key: one._replace(suites=tuple(busy if name == BUSY else name for name in one.suites))
        for key, one in measurements.of_budget(budget).items()
    }
    # The boot is the unit of the statistics, so time is better spent on boots than on iterations.
    values: Values = {settings.ITERATIONS: 1, settings.BOOTS: boots or plan.boots}
    values[planning.SUITES] = _suites(plan, needs, busy, is_stated)
    for setting, least in (pair for one in needs.values() for pair in _least(one).items()):
        if isinstance(least, list):
            values[setting] = list(dict.fromkeys([*values.get(setting, ()), *least]))
        else:
            values[setting] = max(least, values.get(setting, plan[setting]))
    if harmless:
        values |= dict.fromkeys(cuts.COUNTS, 0)
        values[faults.WANTED] = [one for one in values.get(faults.WANTED, ()) if one != "disk-full"]

    values = {setting: value for setting, value in values.items() if not is_stated(setting)}
    suites = values.get(planning.SUITES, plan[planning.SUITES])
    unused = {
        key for name, one in described().items() if name not in suites for key in one.settings
    }
    values = {setting: value for setting, value in values.items() if setting not in unused}
    return BudgetPlan(budget, plan_edits.changed(plan, values), needs)


def _suites(
    plan: Plan,
    needs: Mapping[str, Measuring],
    busy: str,
    is_stated: Callable[[Setting[Any]], bool],
) -> list[str]:
    """Beside those that are needed: a preset's own, and any that the plan has settings for."""
    has_own = is_stated(PRESET) and planning.load(plan[PRESET]).states(planning.SUITES)
    kept = [
        name
        for name in plan[planning.SUITES]
        if has_own or any(map(is_stated, described()[name].settings))
    ]
    needed = [name for one in needs.values() for name in one.suites if _can_run(name, plan)]
    if applications.is_named(plan) or not needed:
        needed.insert(0, busy)
    return list(dict.fromkeys([*kept, *needed]))


def _can_run(suite: str, plan: Plan) -> bool:
    try:
        if not applications.is_named(plan):
            applications.check(plan, [suite])
    except InputError:
        return False
    return True


def _least(needed: Measuring) -> Values:
    windows = {WINDOWS[name]: needed.window_s for name in needed.suites if name in WINDOWS}
    return {**windows, **needed.settings}


def _obstacles(needed: Measuring, plan: Plan, target: TargetTraits) -> Iterator[str]:
    if target.is_owners_system:
        if needed.has_cuts or "disk-full" in needed.settings.get(faults.WANTED, ()):
            yield "a running device's power is never cut, nor its disk filled; use a ctbench image"
        if "storage" in needed.suites:
            yield "an engine's size cannot be told from the rest of a running device; use an image"
    if target.has_several_engines and needed.has_cuts:
        yield "a card with several engines makes no power cuts; use an image for each engine"
    lost = [kind for kind in needed.kinds if kind not in SURVIVING.get(target.cpu, needed.kinds)]
    if lost:
        on_a_counted_clock = all(kind in SURVIVING["counted"] for kind in lost)
        remedy = "--clock counted or a board" if on_a_counted_clock else "a board"
        yield f"an emulated CPU gives no verdict on {joined(lost)}; use {remedy}"
    if needed.kinds == ("power",) and not (plan[settings.SENSOR] or plan[settings.MARKERS]):
        yield f"nothing measures power; set {settings.SENSOR.key} or {settings.MARKERS.key}"
    for suite in (name for name in needed.suites if name not in plan[planning.SUITES]):
        if _can_run(suite, plan):
            yield f'the plan leaves out this suite; add "{suite}" to its suites'
        else:
            yield "there is no application to measure; give one with --compose"
    for setting, least in _least(needed).items():
        own = plan[setting]
        if not (set(least) <= set(own) if isinstance(least, list) else least <= own):
            wanted = joined(least) if isinstance(least, list) else least
            yield f"the plan sets {setting.key}, and this needs {wanted}"
