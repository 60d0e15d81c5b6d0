"""Engines against what decides, as the one table that `choose` and the report show."""

import math
from dataclasses import dataclass

from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.metric_ranking import MetricRanking, RankedMetric
from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.statistics import Interval
from ctbench.hostutil import display
from ctbench.hostutil.text import in_a_sentence, joined
from ctbench.output.answer.sentences import TONES, EngineStatus, engine_statuses
from ctbench.output.tables import wording

_OF_TOTALS = ("max", "min")


@dataclass(frozen=True)
class Score:
    """With no verdict it has no `value`, and `total` says why."""

    total: str
    value: float | None = None
    overhead: str = ""
    interval: Interval | None = None  # The overhead's, unless a limit is on the total.
    limits: tuple[float, ...] = ()  # As totals.
    leads: bool = False
    is_over: bool = False

    @property
    def amounts(self) -> str:
        return f"{self.total} ({self.overhead})" if self.overhead else self.total

    def __str__(self) -> str:
        return f"* {self.amounts}" if self.leads else self.amounts


@dataclass(frozen=True)
class ScoreColumn:
    ranking: MetricRanking
    metric: Metric
    title: str
    unit: str
    higher_is_better: bool
    margin: str
    limits: list[str]
    baseline: float | None
    scores: dict[str, Score]

    @property
    def about(self) -> str:
        direction = "higher is better" if self.higher_is_better else ""
        return ", ".join(filter(None, (self.unit, direction)))

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.about})" if self.about else self.title


@dataclass(frozen=True)
class Scoreboard:
    rows: dict[str, EngineStatus | None]  # The baseline has no status.
    columns: list[ScoreColumn]
    left_out: list[str]  # Sentences on what would decide, if it had verdicts.

    @property
    def key(self) -> str:
        scores = [score for column in self.columns for score in column.scores.values()]
        parts = {
            "Each figure is a total, with the overhead in brackets.": any(
                score.overhead for score in scores
            ),
            "* marks a leader: it beats at least one engine that fits, and none beats it.": any(
                score.leads for score in scores
            ),
        }
        return " ".join(part for part, applies in parts.items() if applies)


def scoreboard(choice: Choice) -> Scoreboard:
    ranked, engines = choice.ranked, engine_statuses(choice)
    columns = [_column(choice, one, figure) for one in ranked for figure in one.figures]

    def place(engine: str) -> tuple[int, float]:
        value = columns[0].scores[engine].value if columns else None
        sign = -1 if columns and columns[0].higher_is_better else 1
        return TONES.index(engines[engine].tone), math.inf if value is None else sign * value

    rows: dict[str, EngineStatus | None] = {
        name: engines[name] for name in sorted(engines, key=place)
    }
    if choice.baseline and columns:
        rows = {choice.baseline: None} | rows

    titles: dict[str, list[str]] = {}
    for ranking in choice.rankings:
        if ranking not in ranked and choice.present:
            why = ranking.no_verdict(choice.present[0])
            titles.setdefault(why.explained if why else "nothing was measured", []).append(
                ranking.title
            )
    left_out = [
        f"The engines are not ranked by {joined([*map(in_a_sentence, own)], 6)}, because {why}."
        for why, own in titles.items()
    ]
    return Scoreboard(rows, columns, left_out)


def _column(choice: Choice, ranking: MetricRanking, figure: RankedMetric) -> ScoreColumn:
    metric, digits = figure.metric, wording.Digits.of(figure.found)
    base = figure.found.baseline.mean if choice.baseline else None
    outcomes = [outcome for outcome in choice.outcomes if outcome.metric == metric.name]
    leaders = ranking.leaders(choice.fit)
    compared = {one.engine.engine: one for one in figure.found.comparisons if choice.baseline}
    scores = {engine: Score("no data") for engine in choice.engines}
    if choice.baseline:
        why = ranking.own_no_verdict(choice.baseline)
        scores[choice.baseline] = Score(why) if why else Score(digits.mean(base), base)
    for engine in choice.present:
        side = figure.sides[engine]
        reason = figure.own_no_verdict(engine)
        if reason or not side.estimate:
            scores[engine] = Score(reason or "no data")
            continue
        own = [outcome for outcome in outcomes if outcome.engine == engine]
        overhead, interval = "", statistics.mean_interval(side.estimate)
        # Where the baseline has several configurations, each engine has the one like its own.
        against = compared.get(engine)
        like = against.baseline.mean if against else None
        if against and like is not None:
            overhead = "" if against.no_verdict else digits.difference(against.difference)
            overhead = f"±{overhead}" if overhead[:1] == "0" else overhead
            if against.interval and all(o.limit.rule not in _OF_TOTALS for o in own):
                interval = Interval(*(like + end for end in against.interval))
        lines = (_as_total(outcome, like, metric.sign) for outcome in own)
        scores[engine] = Score(
            digits.mean(side.mean),
            side.mean,
            overhead,
            None if metric.is_exact else interval,
            tuple(line for line in lines if line is not None),
            engine in leaders,
            any(outcome.status == "broken" for outcome in own),
        )
    return ScoreColumn(
        ranking,
        metric,
        metrics.title(metric),
        display.with_unit("", metric.unit),
        metric.better == "higher",
        display.with_unit(digits.mean(figure.margin), display.difference_unit(metric.unit)),
        list(dict.fromkeys(str(outcome.limit) for outcome in outcomes)),
        base,
        scores,
    )


def _as_total(outcome: Outcome, base: float | None, sign: int) -> float | None:
    if outcome.limit.rule in _OF_TOTALS:
        return outcome.bound
    if outcome.limit.rule != "max_overhead" or base is None:
        return None
    room = abs(base) * outcome.bound / 100 if outcome.unit == "%" else outcome.bound
    return base + sign * room
