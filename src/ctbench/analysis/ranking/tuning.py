"""Which settings of a catalogue help an engine, and whether their combination bears that out.

The trials only nominate. A recommendation rests on fresh boots of the combination, in the few
things in which the trials promised a gain, so luck in the trials cannot make one.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import fisher_exact

from ctbench.analysis.budget import cuts, device_needs
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.runs import failures
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.metric_ranking import RankedMetric
from ctbench.analysis.stats import margins
from ctbench.analysis.stats.comparison import Comparison, compare
from ctbench.analysis.stats.statistics import CONFIDENCE
from ctbench.formats.cuts import NEEDING_A_VISIT
from ctbench.formats.variants import TuningOption
from ctbench.hostutil.units import Amount

# Small savings add up, so one setting need not clear the whole margin.
_LEAST_SHARE = 0.01


class CutComparison(NamedTuple):
    """The power cuts that needed a visit or left damage, and all that were made."""

    own: tuple[int, int]
    default: tuple[int, int]

    @property
    def is_gain(self) -> bool:
        table = np.array([[bad, made - bad] for bad, made in self])
        return bool(fisher_exact(table, alternative="less").pvalue < 1 - CONFIDENCE)

    @property
    def is_harm(self) -> bool:
        return CutComparison(self.default, self.own).is_gain


@dataclass(frozen=True)
class Effect:
    """Of one variant against its engine's defaults."""

    row: str
    failure: str = ""
    comparisons: Sequence[Comparison] = ()
    gains: Sequence[Comparison] = ()
    costs: Sequence[Comparison] = ()  # Losses that the budget has room for.
    harms: Sequence[Comparison] = ()
    cuts: CutComparison | None = None

    @property
    def saves_visits(self) -> bool:
        return bool(self.cuts and self.cuts.is_gain)

    @property
    def helps(self) -> bool:
        is_harmful = self.failure or self.harms or (self.cuts and self.cuts.is_harm)
        return bool(self.gains or self.saves_visits) and not is_harmful


def goals(choice: Choice, row: str) -> list[Metric]:
    """What the budget limits or prefers; with no budget, the deciding metrics."""
    findings = choice.findings
    named = [found.metric for found in findings.known(one.metric for one in choice.outcomes)]
    named += [ranking.metric for ranking in choice.order]
    for aspect in choice.device.aspects if choice.device else ():
        named += _terms(choice, row, aspect)
    return list(dict.fromkeys(named)) or findings.deciding


def _terms(choice: Choice, row: str, aspect: str) -> list[Metric]:
    assert choice.device
    need = device_needs.EngineNeeds(choice.findings, choice.device, row).of(aspect)
    return [term.metric for term in need.terms if term.share.likely > 0]


def of_trial(choice: Choice, row: str, default: str) -> Effect:
    def is_gain(ranked: RankedMetric) -> bool:
        own, usual = ranked.sides[row], ranked.sides[default]
        least = max(margins.floor(ranked.metric), _LEAST_SHARE * abs(usual.mean or 0))
        each = compare(ranked.metric, own, usual, [margins.Margin("*", Amount(least))])
        return each.verdict == "better" and abs(each.difference or 0) > least

    return _effect(choice, row, default, is_gain)


def of_combination(choice: Choice, row: str, default: str, promised: Collection[str]) -> Effect:
    """`promised` names the metrics in which its settings gained, each by itself."""

    def is_gain(ranked: RankedMetric) -> bool:
        if ranked.metric.name not in promised:
            return False
        return ranked.pair_result(row, default, len(promised)).standing == "ahead"

    return _effect(choice, row, default, is_gain)


def _effect(
    choice: Choice, row: str, default: str, is_gain: Callable[[RankedMetric], bool]
) -> Effect:
    findings = choice.findings
    for name in (row, default):
        if cause := failure(choice, name):
            return Effect(row, cause if name == row else f"{default} failed: {cause}")
    every = [RankedMetric(found, findings.margins) for found in findings.of(goals(choice, default))]
    every = [one for one in every if one.sides[row].n and one.sides[default].n]
    lost = [one for one in every if one.pair_result(row, default).standing == "behind"]
    affordable = [one for one in lost if _has_room(choice, row, one.metric)]

    def compared(some: Iterable[RankedMetric]) -> list[Comparison]:
        return [one.between(row, default) for one in some]

    return Effect(
        row,
        comparisons=compared(every),
        gains=compared(filter(is_gain, every)),
        costs=compared(affordable),
        harms=compared(one for one in lost if one not in affordable),
        cuts=_of_cuts(choice, row, default),
    )


def failure(choice: Choice, row: str) -> str:
    """What does less work looks cheap, so any failure rules a setting out."""
    evidence = choice.findings.evidence
    runs = [run for run in evidence.runs if run.engine == row]
    said = [words for run in runs if run.status == "failed" for _, words in failures(run)]
    if said:
        return said[0]
    return "" if evidence.measuring_runs(row) else "it was not measured"


def _has_room(choice: Choice, row: str, metric: Metric) -> bool:
    """Whether the budget limits it without preferring it, and all those limits still hold."""
    aspects = choice.device.aspects if choice.device else ()
    names = {metric.name, *(one for one in aspects if metric in _terms(choice, row, one))}
    own = [one for one in choice.outcomes if one.engine == row and one.metric in names]
    is_preferred = any(ranking.metric == metric for ranking in choice.order)
    return bool(own) and not is_preferred and all(one.status == "holds" for one in own)


def _of_cuts(choice: Choice, row: str, default: str) -> CutComparison | None:
    counts = [cuts.count_cuts(choice.findings.evidence, name) for name in (row, default)]
    if not all(one.judged and not one.defects for one in counts):
        return None
    bad = {*NEEDING_A_VISIT, "damaged"}
    return CutComparison(*((one.count(*bad), len(one.judged)) for one in counts))


def nominated(tried: Sequence[tuple[TuningOption, Effect]]) -> list[TuningOption]:
    """Those that help; of a group, the one that saves visits, or else gains the largest share."""

    def worth(effect: Effect) -> tuple[bool, float]:
        shares = (abs((one.difference or 0) / (one.baseline.mean or 1)) for one in effect.gains)
        return effect.saves_visits, max(shares, default=0)

    best: dict[str, TuningOption] = {}
    for option, effect in sorted(tried, key=lambda pair: worth(pair[1]), reverse=True):
        if effect.helps:
            best.setdefault(option.group or option.variant.name, option)
    return [option for option, _ in tried if option in best.values()]
