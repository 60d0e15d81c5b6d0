"""Earlier results beside today's: whether they may be compared, and what changed between them."""

from bisect import insort
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ctbench.analysis.model.configuration import traits_of
from ctbench.analysis.model.evidence import BASELINE_NAMES, Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.notices import comparability
from ctbench.analysis.stats.summary import Summary, summarise
from ctbench.cards.layout import RUN_NAME
from ctbench.formats.errors import InputError
from ctbench.formats.traits import OF_A_BUILD, OF_THE_METHOD
from ctbench.hostutil.text import listed
from ctbench.hostutil.units import factor, size


class Change(NamedTuple):
    what: str
    before: str
    after: str
    engines: list[str]

    def __str__(self) -> str:
        return f"{self.what}: {self.before} → {self.after} ({listed(self.engines)})"


def add_earlier(current: Evidence, earlier: Evidence, waived: Collection[str]) -> None:
    """Appends a release to `current`'s, with the warnings that a reader of both must see."""
    both = earlier.configurations + current.configurations
    unlike = comparability.require_alike(both, waived, OF_THE_METHOD, can_pick=False)
    shared = _require_other_results(current, earlier)
    current.notices += [replace(notice, release=earlier.name) for notice in earlier.notices]
    current.notices += unlike + shared
    if bool(earlier.configurations) != bool(current.configurations):
        what = (
            "A table does not say how it was measured, so nothing shows that "
            f"{earlier.name} and {current.name} are alike"
        )
        current.notices.append(Notice(what))
    changed = comparability.differences(
        both, ("payload", "application", "kernel", "agent")
    ).values()
    current.notices += [Notice(f"The releases differ in {line}") for line in changed]
    earlier.earlier = list(current.earlier)
    current.earlier.append(earlier)


def changes(before: Evidence, after: Evidence) -> list[Change]:
    """Of the engines that both have a configuration of."""
    engines: dict[tuple[str, str, str], list[str]] = {}
    for engine in after.engines:
        old, new = (traits_of(one.configurations, engine) for one in (before, after))
        for change in _changes(old, new):
            engines.setdefault(change, []).append(engine)
    return [Change(*change, own) for change, own in engines.items()]


def change_lines(current: Evidence) -> list[str]:
    """From each release to the next, as far as they tell."""
    lines = []
    for before, after in pairwise([*current.earlier, current]):
        step = f"From {before.name} to {after.name}"
        if found := changes(before, after):
            lines += [f"{step}, {change}." for change in found]
        elif before.configurations and after.configurations:
            lines.append(f"{step}, no engine version, kernel, payload or application changed.")
    return lines


def _changes(old: dict[str, str], new: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    settings = [key for key in new if key.startswith("settings.")]
    for key in (*OF_A_BUILD, *settings):
        if key in old and key in new and old[key] != new[key]:
            shown = comparability.told_apart(key, (old[key], new[key]))
            what = "engine version" if key == "version" else key.removeprefix("settings.")
            yield what, shown[old[key]], shown[new[key]]


def side(earlier: Evidence, engine: str, metric: Metric) -> Summary:
    """An engine's figures in an earlier release, in the unit of today's `metric`."""
    name, then = spelling(earlier.engines, engine), spelling(earlier.metrics, metric.name)
    if not name or not then or not (samples := earlier.of(name, then)):
        return summarise(engine, [])
    old = earlier.metrics[then]
    if (scale := factor(old.unit, metric.unit)) is None:
        cause = f"{then} was in {old.unit or 'no unit'}, and is now in {metric.unit or 'none'}"
        raise InputError(cause, "Give both releases' tables units that convert.", earlier.name)
    if old.better != metric.better:
        cause = f"{old.better} was better for {then}, and now {metric.better} is"
        raise InputError(cause, "Give both releases' tables the same `better`.", earlier.name)
    return summarise(engine, [s._replace(value=s.value and s.value * scale) for s in samples])


def spelling(names: Collection[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if name.casefold() == wanted.casefold()), None)


def _require_other_results(current: Evidence, earlier: Evidence) -> list[Notice]:
    """Results never differ from themselves, so that would pass any limit."""
    boots, old_boots = _boots(current), _boots(earlier)
    same = {
        key
        for key, values in boots.items()
        if (old := old_boots.get(key))
        and (common := values.keys() & old.keys())
        and all(values[metric] == old[metric] for metric in common)
    }
    engines = dict.fromkeys(engine for engine, _ in boots)
    # A run's name is unique. A table's "boot 1" is not, and its value may recur.
    of_runs = {engine for engine, boot in same if RUN_NAME.fullmatch(boot)}
    whole = {e for e in engines if all(key in same for key in boots if key[0] == e)}
    varies = any(len({s.value for s in own}) > 1 for own in current.samples.values())
    copied = of_runs - set(BASELINE_NAMES) or (
        whole if len(whole) == len(engines) and (varies or of_runs) else set()
    )
    if copied or earlier.name == current.name:
        raise InputError(
            f"the earlier results of {listed(sorted(copied or engines))} are, wholly or in part, "
            "the same ones that are being judged",
            "Give --against another release's results, and keep each release in its own folder.",
            earlier.name,
        )
    if alike := listed(sorted(whole | of_runs)):
        what = f"{earlier.name} has exactly the same samples of {alike}"
        return [Notice(what, remedy="Check that it is another measurement.")]
    return []


def _boots(evidence: Evidence) -> dict[tuple[str, str], dict[str, list[str]]]:
    """Each boot's values by metric, in a form that survives a table and a change of unit."""
    found: dict[tuple[str, str], dict[str, list[str]]] = {}
    for (engine, name), samples in evidence.samples.items():
        scale = size(evidence.metrics[name].unit)
        for sample in samples:
            if sample.status == "ok" and sample.value is not None:
                boot = found.setdefault((engine.casefold(), sample.boot.casefold()), {})
                insort(boot.setdefault(name.casefold(), []), f"{sample.value * scale:.9g}")
    return found
