"""Holds engines to a budget. A limit holds only when the whole interval is inside it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ctbench.analysis import (
    catalogue,
    cuts,
    demands,
    meter_step,
    metrics,
    releases,
    requirements,
    stand_in,
    statistics,
    wording,
)
from ctbench.analysis.budget import Budget, DeviceLimit, Limit, Requirement
from ctbench.analysis.comparison import compare
from ctbench.analysis.device import WEAR, Device
from ctbench.analysis.evidence import Evidence, Lapse, Metric
from ctbench.analysis.findings import BASELINE_NAMES, choose_baseline
from ctbench.analysis.no_verdict import is_emulated
from ctbench.analysis.notices import shortened
from ctbench.analysis.outcome import Outcome, Status
from ctbench.analysis.statistics import Interval
from ctbench.analysis.summary import Summary, summarise
from ctbench.analysis.text import counted, listed, suggestion
from ctbench.formats import counting, phases
from ctbench.formats.errors import InputError


def check(
    evidence: Evidence,
    budget: Budget,
    *,
    baseline: str | None = None,
    earlier: Evidence | None = None,
    allow: Collection[str] = (),
) -> list[Outcome]:
    """An outcome for each limit, each metric that it names and each engine that it is for."""
    baseline = baseline or budget.baseline
    if baseline or any(limit.rule == "max_overhead" for limit in budget.limits):
        baseline = choose_baseline(evidence, baseline)
    if earlier and all(limit.rule != "max_regression" for limit in budget.limits):
        cause = "no limit uses the earlier results"
        raise InputError(cause, 'Add one such as max_regression = "5 %".', budget.path)
    judge = _Judge(evidence, budget, baseline or "", earlier)
    limits = (replace(limit, allow=(*limit.allow, *allow)) for limit in budget.limits)
    outcomes = [outcome for limit in limits for outcome in judge.outcomes(limit)]
    return sorted(outcomes, key=lambda outcome: outcome.engine)


@dataclass(frozen=True)
class _Judge:
    evidence: Evidence
    budget: Budget
    baseline: str
    earlier: Evidence | None

    def outcomes(self, limit: Limit) -> Iterator[Outcome]:
        known = self.evidence.metrics
        named = _named(known, limit)
        for engine in self._engines(limit):
            if isinstance(limit, DeviceLimit) and self.budget.device:
                yield self._of_device(Outcome(engine, limit.metric, limit), self.budget.device)
                continue
            if cuts.is_named(limit.metric) and not named and not isinstance(limit, Requirement):
                yield from self._of_cuts(limit, engine)
                continue
            if isinstance(limit, Requirement):
                judged = requirements.judged(Outcome(engine, limit.metric, limit), self.evidence)
                yield _with_lapses(judged, _lapses(self.evidence, engine, ""))
                continue
            if not named:
                hint = suggestion(limit.metric, known) if known else ""
                lacking = Outcome(
                    engine, limit.metric, limit, reason=f"no such metric. {hint}".strip()
                )
                yield _with_lapses(lacking, _lapses(self.evidence, engine, ""))
            for metric in named:
                for earlier in self._releases(limit, engine, metric):
                    yield self._outcome(Outcome(engine, metric.name, limit), metric, earlier)
            if limit.rule == "max_regression" and self.earlier and named:
                yield from self._dropped_metrics(limit, engine, self.earlier)

    def _of_device(self, outcome: Outcome, device: Device) -> Outcome:
        aspect = outcome.metric
        demand = demands.Demands(self.evidence, device, outcome.engine).of(aspect)
        bound = device.bound(aspect, demand.once_mib) or 0
        outcome = replace(outcome, bound=bound, unit=demands.UNITS[aspect], reason=demand.lacks)
        lapses = [Lapse("failed", "an iteration failed")] if demand.failed else []
        lapses += _lapses(self.evidence, outcome.engine, "")
        if not demand.terms:
            return _with_lapses(outcome, lapses)
        measured = replace(outcome, value=demand.value, interval=demand.interval, reason="")
        decided = _decided(measured, demand.terms[0].metric, [one.side for one in demand.terms])
        # A part of the sum can break a limit, but only the whole can hold it.
        if demand.lacks and demand.value <= bound:
            return _with_lapses(outcome, lapses)
        words = demands.in_words(device, aspect, demand) if aspect == WEAR else ""
        reason = "; ".join(filter(None, (words, decided.reason, demand.lacks)))
        return _with_lapses(replace(decided, reason=reason), lapses)

    def _of_cuts(self, limit: Limit, engine: str) -> Iterator[Outcome]:
        names = [name for name in cuts.SHARES if metrics.matches(name, limit.metric)]
        if not names:
            cause, remedy = f"{limit.metric} is no share", suggestion(limit.metric, cuts.SHARES)
            raise InputError(cause, remedy, self.budget.path, limit.line)
        if limit.rule != "max" or limit.amount.unit != "%":
            cause = f"{limit} does not fit {limit.metric}, which is a share of the cuts"
            raise InputError(cause, 'Write it as max = "20 %".', self.budget.path, limit.line)
        own = cuts.tally(self.evidence, engine)
        lapses = [Lapse("failed", f"among its cuts: {shortened(words)}") for words in own.unjudged]
        lapses += [one for one in _lapses(self.evidence, engine, "") if one.status == "failed"]
        for name in names:
            asked = Outcome(engine, name, limit, bound=limit.amount.number, unit="%")
            yield _with_lapses(cuts.judged(asked, own), lapses)

    def _dropped_metrics(self, limit: Limit, engine: str, earlier: Evidence) -> Iterator[Outcome]:
        for name in (metric.name for metric in _named(earlier.metrics, limit)):
            if not releases.spelling(self.evidence.metrics, name):
                yield Outcome(engine, name, limit, reason="only the earlier results have it")

    def _releases(self, limit: Limit, engine: str, metric: Metric) -> list[Evidence | None]:
        """Each that measured it, or small steps would add up unseen; the last in any case."""
        if limit.rule != "max_regression" or not self.earlier:
            return [None]
        older = (one for one in self.earlier.earlier if releases.side(one, engine, metric).n)
        return [*older, self.earlier]

    def _engines(self, limit: Limit) -> list[str]:
        present = self.evidence.engines
        if limit.engines:
            # Where an engine's versions stand side by side, its name means them all.
            plain = {
                run.engine: run.engine.removesuffix(f" {run.build}") for run in self.evidence.runs
            }
            return [
                engine
                for name in limit.engines
                for engine in [e for e in present if name in (e.casefold(), plain.get(e))] or [name]
            ]
        if limit.rule == "max_regression" and self.earlier:
            # An engine that has dropped out since then is missing, not fine.
            present = present + [
                e for e in self.earlier.engines if not releases.spelling(present, e)
            ]
        skipped = (self.baseline.casefold(),) if self.baseline else BASELINE_NAMES
        if others := [engine for engine in present if engine.casefold() not in skipped]:
            return others
        remedy = "Give the results of at least one more engine."
        if limit.rule == "max_overhead":
            raise InputError(f"there is nothing to compare with {self.baseline}", remedy)
        raise InputError(
            f"the only results are the baseline's, and {limit} is for the other engines",
            f'{remedy} To limit the baseline itself, write engines = ["{listed(present, 1)}"].',
            self.budget.path,
            limit.line,
        )

    def _outcome(self, outcome: Outcome, metric: Metric, earlier: Evidence | None) -> Outcome:
        limit = outcome.limit
        is_absolute = limit.rule in ("max", "min")
        in_percent = limit.amount.unit == "%" and not is_absolute
        bound = limit.amount.number if in_percent else limit.amount.to(metric.unit)
        if not in_percent and _is_for_a_board(limit, metric):
            reason = f"a counted clock gives {metric.unit}; write the limit in those"
            apart = replace(outcome, status="inconclusive", reason=reason, emulated=True)
            return _with_lapses(apart, _lapses(self.evidence, outcome.engine, ""))
        if bound is None:
            cause = f"{limit} does not fit {metric.name}, which is in {metric.unit or 'no unit'}"
            remedy = "Give the limit in a unit of that kind."
            raise InputError(cause, remedy, self.budget.path, limit.line)
        unit = metric.unit if is_absolute else wording.difference_unit(metric.unit)
        outcome = replace(outcome, bound=bound, unit="%" if in_percent else unit)

        own = summarise(outcome.engine, self.evidence.of(outcome.engine, metric.name))
        sides, lapses = {"": own}, _lapses(self.evidence, own.engine, "")
        if limit.rule == "max_overhead":
            where = f" in {self.baseline}"
            sides[where] = stand_in.reference(self.evidence, self.baseline, metric)
            lapses += _lapses(self.evidence, self.baseline, where)
        elif limit.rule == "max_regression":
            if not earlier:
                lacking = replace(outcome, reason="give the earlier results with --against")
                return _with_lapses(lacking, lapses)
            if self.earlier and self.earlier.earlier:
                outcome = replace(outcome, release=earlier.name)
            where = " in the earlier results"
            sides[where] = releases.side(earlier, own.engine, metric)
            lapses += _lapses(earlier, own.engine, where)
        iterations = [
            Lapse("failed", f"{counted(count, 'iteration')} failed{where}")
            for where, side in sides.items()
            if (count := side.left_out["failed"])
        ]
        for where, side in sides.items():
            if not side.n:
                status: Status = "failed" if side.left_out["failed"] else "missing"
                why = f" ({side.why_left_out})" if side.why_left_out else ""
                lacking = replace(outcome, status=status, reason=f"no value{where}{why}")
                return _with_lapses(lacking, iterations + lapses)

        outcome = _decided(_measured(outcome, metric, *sides.values()), metric, [*sides.values()])
        if (lapsed := _with_lapses(outcome, iterations + lapses)) is not outcome:
            return lapsed
        left_out = own.left_out_words and f"left out: {own.left_out_words}"
        against = (f"against {s.engine}'s {s.stand_in}" for s in sides.values() if s.stand_in)
        return replace(
            outcome, reason="; ".join(filter(None, (outcome.reason, left_out, *against)))
        )


def _named(known: dict[str, Metric], limit: Limit) -> list[Metric]:
    """A window's writes and a day's are one thing, and the limit's unit says which it is for."""
    is_rate = bool(limit.amount.unit) and limit.amount.to(phases.DAILY.measure.unit) is not None
    named = {name: one for name, one in known.items() if metrics.matches(name, limit.metric)}
    for name in list(named):
        entry = catalogue.entry(name)
        if not entry or name != phases.WRITTEN.at(phase=entry.suite).name:
            continue
        daily = phases.DAILY.at(phase=entry.suite).name
        if is_rate and daily in known:
            del named[name]
            named[daily] = known[daily]
        else:
            named.pop(daily, None)
    return list(named.values())


def _is_for_a_board(limit: Limit, metric: Metric) -> bool:
    """Whether it limits a time or a load, and the metric is a count of instructions."""
    timed = (unit for unit, (as_count, _) in counting.UNITS.items() if as_count == metric.unit)
    return any(limit.amount.to(unit) is not None for unit in timed)


def _lapses(evidence: Evidence, engine: str, where: str) -> list[Lapse]:
    own = evidence.lapses.get(releases.spelling(evidence.engines, engine) or "", [])
    return [lapse._replace(reason=lapse.reason + where) for lapse in own]


def _with_lapses(outcome: Outcome, lapses: list[Lapse]) -> Outcome:
    """Allowing one kind of trouble must not hide another."""
    every = [replace(outcome, status=lapse.status, reason=lapse.reason) for lapse in lapses]
    refused = [each for each in every if not each.passes]
    if outcome.status == "missing":  # A lapse says why, where "no value" does not.
        causes = [each for each in every if each.status == "failed"]
        causes += [each for each in every if each.status == "missing"]
        fitting = (each for each in causes if outcome.passes or not each.passes)
        return next(iter(refused if outcome.passes else []), next(fitting, outcome))
    if outcome.status == "inconclusive" and refused:  # More boots would not mend it.
        return refused[0]
    return next(iter(refused + every)) if outcome.passes and every else outcome


def _measured(
    outcome: Outcome, metric: Metric, own: Summary, reference: Summary | None = None
) -> Outcome:
    if reference is None:
        if metric.is_exact or not own.estimate:
            return replace(
                outcome, value=own.mean, interval=Interval(min(own.units), max(own.units))
            )
        return replace(outcome, value=own.mean, interval=statistics.mean_interval(own.estimate))
    comparison = compare(metric, own, reference)
    sign = -1 if metric.better == "higher" else 1
    value, interval = comparison.difference, comparison.interval
    if outcome.unit == "%":
        value, interval = comparison.percent, comparison.percent_interval
        sign *= -1 if (reference.mean or 0) < 0 else 1
    if value is None:
        worse_by = (comparison.difference or 0) * (-1 if metric.better == "higher" else 1)
        return replace(outcome, beyond=100 * worse_by > outcome.bound * abs(reference.mean or 0))
    if metric.is_exact:
        interval = interval or Interval(value, value)
    ends = interval and Interval(*sorted(sign * end for end in interval))
    return replace(outcome, value=sign * value, interval=ends)


def _decided(outcome: Outcome, metric: Metric, sides: list[Summary]) -> Outcome:
    if is_emulated(metric, *sides):
        return replace(outcome, status="inconclusive", reason="the CPU was emulated", emulated=True)
    if doubt := next((str(side.doubt) for side in sides if side.doubt), ""):
        return replace(outcome, status="inconclusive", reason=doubt, interval=None)
    if min(side.n for side in sides) < 2 and not metric.is_exact:
        reason = "one boot gives no interval"
    elif outcome.interval is None:
        reason = "the reference is too near zero for a percentage; use a real unit"
        reason = f"the mean is beyond the limit, and {reason}" if outcome.beyond else reason
    else:
        # Rounded, so that converting a unit cannot break a limit that is met exactly.
        low, high, bound = (float(f"{x:.10g}") for x in (*outcome.interval, outcome.bound))
        if outcome.limit.rule == "min":
            low, high, bound = -high, -low, -bound
        blur = meter_step.blur(metric, sides, in_percent=outcome.unit == "%")
        if high + blur <= bound:
            return replace(outcome, status="holds")
        if low - blur > bound:
            return replace(outcome, status="broken")
        reason = "could be either side" if low <= bound < high else meter_step.too_coarse(metric)
    return replace(outcome, status="inconclusive", reason=reason)
