"""Engine against engine in one thing that decides. docs/choose.md has the reasoning."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ctbench.analysis import metrics
from ctbench.analysis.comparison import Comparison, compare
from ctbench.analysis.evidence import Metric
from ctbench.analysis.findings import Findings, MetricFindings
from ctbench.analysis.margins import Margin, margin_for
from ctbench.analysis.no_verdict import NoVerdict
from ctbench.analysis.statistics import CONFIDENCE, t_quantile
from ctbench.analysis.units import Amount

# `split`: two figures of one thing disagree. `open`: the boots so far cannot tell.
Standing = Literal["ahead", "behind", "level", "split", "open"]
REMEDIES: dict[str, str] = {one: one.remedy for one in NoVerdict if one.is_confound}
# These stand between two engines, and say nothing against the values of either.
_OF_A_PAIR = (*REMEDIES, "coarse meter", "coarse step")


class Duel(NamedTuple):
    standing: Standing
    obstacle: str | None = None
    more_boots: int | None = None

    @property
    def is_tie(self) -> bool:
        return self.standing in ("level", "split")


class Figure:
    """One metric. Every pair of engines has the margin that they have against the baseline."""

    def __init__(self, found: MetricFindings, margins: Sequence[Margin] = ()) -> None:
        self.found, self.metric = found, found.metric
        self.sides = {side.engine: side for side in found.summaries}
        reference = next((side.mean for side in found.summaries if side.mean is not None), 0)
        self.margin = margin_for(found.metric, reference, margins)
        self._compared = {(c.engine.engine, c.baseline.engine): c for c in found.comparisons}

    def between(self, engine: str, other: str) -> Comparison:
        if (engine, other) not in self._compared:
            sides, margin = (self.sides[engine], self.sides[other]), Amount(self.margin)
            self._compared[engine, other] = compare(self.metric, *sides, [Margin("*", margin)])
        return self._compared[engine, other]

    def obstacle(self, engine: str) -> str | None:
        """Why it has a verdict neither against the baseline nor against any other engine."""
        first = None
        for other in self.sides:
            if other != engine:
                if not (found := self.between(engine, other).obstacle):
                    return None
                first = first or found
        return first

    def duel(self, engine: str, other: str, tries: int = 1) -> Duel:
        """With several `tries` at finding a lead, each must be that much surer."""
        each = self.between(engine, other)
        is_close = each.difference is not None and abs(each.difference) <= self.margin
        # A search's step is its margin, so what the step hides is a tie.
        if is_close and each.obstacle in (None, "coarse step"):
            return Duel("level")
        if each.obstacle:
            return Duel("open", each.obstacle)
        if each.verdict in ("better", "worse") and _bears(each, tries):
            return Duel("ahead" if each.verdict == "better" else "behind")
        return Duel("open", more_boots=each.more_boots)


class Contest:
    """A metric, with the second figure that must agree where the results have one."""

    def __init__(self, *figures: Figure) -> None:
        self.figures = figures
        self.metric = figures[0].metric
        self.title = metrics.title(self.metric)

    def obstacle(self, engine: str) -> str | None:
        return next(filter(None, (figure.obstacle(engine) for figure in self.figures)), None)

    def flaw(self, engine: str) -> str | None:
        """An obstacle that lies in the engine's own values."""
        every = (figure.obstacle(engine) for figure in self.figures)
        return next((one for one in every if one and one not in _OF_A_PAIR), None)

    def counts(self, engines: Sequence[str]) -> bool:
        """A verdict that was withheld leaves the question open; it does not make it go away."""
        return self.ranks(engines) or any(self.obstacle(one) in REMEDIES for one in engines)

    def ranks(self, engines: Iterable[str]) -> bool:
        return any(not self.obstacle(engine) for engine in engines)

    def duel(self, engine: str, other: str, tries: int = 1) -> Duel:
        duels = [figure.duel(engine, other, tries) for figure in self.figures]
        settled = {duel.standing for duel in duels} - {"open"}
        unsettled = [duel for duel in duels if duel.standing == "open"]
        if unsettled:
            return max(unsettled, key=lambda duel: (bool(duel.obstacle), duel.more_boots or 0))
        return duels[0] if len(settled) == 1 else Duel("split")

    def beats(self, engine: str, other: str) -> bool:
        return engine != other and self.duel(engine, other).standing == "ahead"

    def unbeaten(self, engines: Sequence[str]) -> list[str]:
        return [one for one in engines if not any(self.beats(other, one) for other in engines)]

    def leaders(self, engines: Sequence[str]) -> list[str]:
        """Ahead of some and behind none: to be too unsteady to lose is no lead."""
        unbeaten = self.unbeaten(engines)
        return [one for one in unbeaten if any(self.beats(one, other) for other in engines)]


def with_remedy(obstacle: str) -> str:
    return "; ".join(filter(None, (obstacle, REMEDIES.get(obstacle))))


def contests(findings: Findings, chosen: Iterable[Metric]) -> list[Contest]:
    """One for each metric, but for a second figure, which joins its first."""
    chosen = list(dict.fromkeys(chosen))
    seconds = {metrics.second_of(metric) for metric in chosen}
    result = []
    for found in findings.of([metric for metric in chosen if metric.name not in seconds]):
        second = findings.known([metrics.second_of(found.metric)])
        pair = [found, *(one for one in second if any(side.n for side in one.summaries))]
        result.append(Contest(*(Figure(one, findings.margins) for one in pair)))
    return result


def _bears(lead: Comparison, tries: int) -> bool:
    """Whether the interval still leaves out zero with Bonferroni's correction."""
    if tries == 1 or lead.metric.is_exact or not lead.interval or not lead.difference:
        return True
    freedom, tail = min(lead.engine.n, lead.baseline.n) - 1, (1 - CONFIDENCE) / 2
    wider = t_quantile(freedom, 1 - tail / tries) / t_quantile(freedom)
    reach = abs(lead.difference) - min(map(abs, lead.interval))
    return wider * reach < abs(lead.difference)
