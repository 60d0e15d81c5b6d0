"""A baseline has no bridge and no volume, so another of its metrics may stand in for those."""

from collections.abc import Iterable
from dataclasses import replace

from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.stats.summary import Summary, summarise
from ctbench.hostutil import units
from ctbench.hostutil.text import listed


def reference(evidence: Evidence, baseline: str, metric: Metric) -> Summary:
    """What the other engines' `metric` is set against."""
    own = evidence.of(baseline, metric.name)
    named = next((sample.compare_with for sample in own if sample.compare_with), "")
    other = evidence.metrics.get(named)
    if other and other.better == metric.better and all(sample.value is None for sample in own):
        samples, scale = evidence.of(baseline, named), units.factor(other.unit, metric.unit)
        if scale and any(sample.value is not None for sample in samples):
            scaled = [
                sample._replace(value=sample.value and sample.value * scale) for sample in samples
            ]
            return replace(summarise(baseline, scaled), fallback_metric=named)
    return summarise(baseline, own)


def caveats(references: Iterable[tuple[str, Summary]]) -> list[Notice]:
    """One for all metrics, given by name with their references; or none."""
    used = [(name, side) for name, side in references if side.fallback_metric]
    if not used:
        return []
    pairs = [_families(name, side.fallback_metric) for name, side in used]
    lacking, instead = (listed(dict.fromkeys(column), 4) for column in zip(*pairs, strict=True))
    baseline = used[0][1].engine
    return [
        Notice(f"{baseline} has no {lacking}: the other engines are compared with its {instead}")
    ]


def _families(name: str, other: str) -> tuple[str, str]:
    """`disk.layer.*` and `disk.bind.*`, for `disk.layer.seeks` and `disk.bind.seeks`."""
    ours, theirs = name.split("."), other.split(".")
    if len(ours) > 2 and ours[2:] == theirs[2:]:
        return "{}.{}.*".format(*ours), "{}.{}.*".format(*theirs)
    return name, other
