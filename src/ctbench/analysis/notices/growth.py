"""Finds what keeps rising from one iteration to the next, and whose it is."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.stats.margins import floor, margin_for
from ctbench.formats.results import Leftover
from ctbench.hostutil.text import listed, printable

# Strict, because some hundreds of series are tried in one comparison.
_CHANCE = 0.001


@dataclass(frozen=True)
class Growth:
    engine: str
    metric: Metric
    per_iteration: float
    owner: str | None

    @property
    def notice(self) -> Notice:
        amount = f"{self.per_iteration:.3g} {self.metric.unit}".strip()
        whose = f"; the owner is {self.owner}" if self.owner else ""
        return Notice.of(
            self.engine,
            f"{self.metric.name} grows by {amount} with each iteration{whose}",
            remedy="Its mean depends on how long the plan runs.",
        )


def find_growth(evidence: Evidence) -> list[Growth]:
    """One finding for each engine and phase: a leak shows in its owner and in every total."""
    groups: dict[str, list[Metric]] = {}
    for metric in metrics.in_order(evidence.metrics.values()):
        if metric.kind == "memory" and metric.better == "lower":
            groups.setdefault(metrics.phase(metric), []).append(metric)
        elif not metric.kind and metric.better == "lower":
            groups[f" {metric.name}"] = [metric]
    found = []
    for engine in evidence.engines:
        for group in groups.values():
            rising = {m: rate for m in group if (rate := _rate(evidence, engine, m))}
            if rising:
                found.append(_attributed(engine, rising))
    return found


def leftover_notices(evidence: Evidence) -> list[Notice]:
    notices = []
    for engine in evidence.engines:
        records = [record for run in evidence.measuring_runs(engine) for record in run.measurements]
        seen = Counter(
            _named(left, engine) for record in records for left in record.get("leftovers", ())
        )
        if seen:
            things = listed((thing for thing, _ in seen.most_common()), 3)
            notices.append(Notice.of(engine, f"iterations left behind {things}"))
    return notices


def _named(left: Leftover, engine: str) -> str:
    owner = "the engine" if left["owner"] == engine else left["owner"]
    return printable(f"{left['what']} {left['name']} (owner: {owner})")


def _attributed(engine: str, rising: dict[Metric, float]) -> Growth:
    owned = [metric for metric in rising if metrics.owner(metric)]
    owned.sort(key=rising.__getitem__, reverse=True)
    shown = next(iter([metric for metric in rising if metric not in owned] or owned))
    return Growth(engine, shown, rising[shown], metrics.owner(owned[0]) if owned else None)


def _rate(evidence: Evidence, engine: str, metric: Metric) -> float | None:
    boots = [
        np.array(sorted(values.items()))
        for boot, values in evidence.by_boot(engine, metric.name).items()
        if boot and len(values) >= 3
    ]
    if not boots:
        return None
    slope, chance = _common_slope(boots)
    rise = slope * max(boot[-1, 0] - boot[0, 0] for boot in boots)
    # A first iteration that is lower than the rest is a warm-up, not a leak.
    lasting = _common_slope(boot[1:] for boot in boots)[0] > slope / 2
    matters = rise > (floor(metric) or margin_for(metric, float(boots[0][0, 1])))
    return slope if chance < _CHANCE and lasting and matters else None


def _common_slope(boots: Iterable[np.ndarray]) -> tuple[float, float]:
    """One slope through boots that each have their own level, and the chance of one so steep."""
    centred = [boot - boot.mean(axis=0) for boot in boots]
    x, y = np.concatenate(centred).T
    slope = float(x @ y / (x @ x))
    freedom = len(x) - len(centred) - 1
    if freedom < 2:
        return slope, 1.0
    error = math.sqrt(np.sum((y - slope * x) ** 2) / freedom / (x @ x))
    return slope, float(stdtr(freedom, -slope / error)) if error else 0.0
