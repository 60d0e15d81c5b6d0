"""What would bring back an engine that is ruled out: another way to update, or a variant."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ctbench.analysis.budget import device_needs, updates
from ctbench.analysis.budget.check import check
from ctbench.analysis.budget.device import DATA
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.model.engines import spec_of
from ctbench.analysis.ranking.choice import Choice

_ANY_METHOD, _ONE_OLD_RELEASE = {"means": "any"}, {"releases_kept": 1}
_CHANGES: tuple[dict[str, Any], ...] = (
    _ANY_METHOD,
    _ONE_OLD_RELEASE,
    _ANY_METHOD | _ONE_OLD_RELEASE,
)


class Alternative(NamedTuple):
    engine: str
    keys: dict[str, Any]  # To write in the budget's [device] table.
    method: str  # The update method that it then uses.
    is_sure: bool  # Otherwise it breaks no limit, but is not yet shown to hold them all.


def of_updates(choice: Choice) -> list[Alternative]:
    """The smallest change to the device's updates with which each engine would break no limit."""
    budget, device = choice.budget, choice.device
    if not budget or not device or not device.updates_per_month:
        return []
    remaining = _over_a_limit(choice)
    unchanged = [one for one in choice.outcomes if one.limit.rule == "max_regression"]
    limits = list(dict.fromkeys(one.limit for one in choice.outcomes if one not in unchanged))
    found: dict[str, Alternative] = {}
    for keys in _CHANGES if remaining else ():
        changed = replace(budget, limits=limits, device=replace(device, **keys))
        outcomes = [*check(choice.findings, changed, baseline=choice.baseline), *unchanged]
        for engine in remaining:
            own = [outcome for outcome in outcomes if outcome.engine == engine]
            if all(outcome.status != "broken" for outcome in own):
                is_sure = all(outcome.passes for outcome in own)
                found.setdefault(engine, Alternative(engine, keys, _method(own), is_sure))
    return list(found.values())


def untried_methods(choice: Choice) -> Iterator[tuple[str, str]]:
    """Each engine that sends too much, with an update method of its own that was not measured."""
    evidence, device = choice.findings.evidence, choice.device
    for engine in _over_a_limit(choice):
        broken = {cause.metric for cause in choice.engines[engine].causes}
        if device and broken == {DATA} and (spec := spec_of(engine)):
            change = device_needs.assumed_change(evidence, device)
            measured = updates.methods_used(evidence, engine, change)
            yield from ((engine, one) for one in spec.update_methods if one not in measured)


def fitting_variants(choice: Choice) -> Iterator[tuple[str, list[str]]]:
    """Each engine that is ruled out with its default settings, and its variants that fit."""
    for engine in choice.having("ruled out"):
        spec = spec_of(engine)
        variants = [row for row in choice.fit if spec_of(row) is spec]
        if spec and spec.name == engine and variants:
            yield engine, variants


def worth_tuning(choice: Choice) -> list[str]:
    """Those that only break limits, have settings to try, and have no variant here yet."""
    specs = [spec_of(row) for row in choice.engines]
    return [
        engine
        for engine in _over_a_limit(choice)
        if (spec := spec_of(engine)) and spec.tuning.catalogue
        if spec.name == engine and specs.count(spec) == 1
    ]


def _over_a_limit(choice: Choice) -> list[str]:
    """Those that nothing but limits rules out."""
    out = choice.having("ruled out")
    return [one for one in out if all(cause.metric for cause in choice.engines[one].causes)]


def _method(outcomes: list[Outcome]) -> str:
    return next((outcome.method for outcome in outcomes if outcome.method), "")
