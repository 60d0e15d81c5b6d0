"""Holds engines to a budget. A limit holds only when the whole interval is inside it."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ctbench.analysis.budget import (
    cuts,
    device_check,
    device_needs,
    faults,
    requirements,
    run_defects,
    service_calls,
    updates,
)
from ctbench.analysis.budget.budget_file import Budget, Condition, DeviceLimit, Limit, Requirement
from ctbench.analysis.budget.device import FAULTS, SERVICE_CALLS
from ctbench.analysis.budget.outcome import Outcome, Status, decided, threshold
from ctbench.analysis.compare import baseline_fallback, releases
from ctbench.analysis.compare.findings import Findings, choose_baseline
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.model.evidence import BASELINE_NAMES, Evidence, Metric
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.notices.comparability import like_baseline
from ctbench.analysis.notices.growth import Growth
from ctbench.analysis.stats.comparison import compare
from ctbench.analysis.stats.no_verdict import interval_of, why_no_verdict
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary, summaries, summarise
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import counting, phases
from ctbench.hostutil import display
from ctbench.hostutil.text import clauses, listed, suggestion


def check(
    findings: Findings,
    budget: Budget,
    *,
    baseline: str | None = None,
    earlier: Evidence | None = None,
    allow: Collection[str] = (),
) -> list[Outcome]:
    """An outcome for each limit, each metric that it names and each engine that it is for."""
    baseline = baseline or budget.baseline
    if baseline or any(limit.rule == "max_overhead" for limit in budget.limits):
        baseline = choose_baseline(findings.evidence, baseline)
    if earlier and all(limit.rule != "max_regression" for limit in budget.limits):
        cause = "no limit uses the earlier results"
        raise InputError(cause, 'Add one such as max_regression = "5 %".', budget.path)
    limits = [replace(limit, allow=(*limit.allow, *allow)) for limit in budget.limits]
    checker = _Checker(findings, replace(budget, limits=limits), baseline or "", earlier)
    outcomes = [outcome for limit in limits for outcome in checker.outcomes(limit)]
    return sorted(outcomes, key=lambda outcome: outcome.engine)


@dataclass(frozen=True)
class _Checker:
    findings: Findings
    budget: Budget
    baseline: str
    earlier: Evidence | None

    @property
    def evidence(self) -> Evidence:
        return self.findings.evidence

    def outcomes(self, limit: Condition) -> Iterator[Outcome]:
        for engine in self._engines(limit):
            if self._depends_on_method(limit):
                yield from self._by_method(limit, engine, self._method(engine))
            elif isinstance(limit, Requirement):
                judged = requirements.judged(limit, engine, self.evidence)
                yield run_defects.applied(judged, run_defects.of_engine(self.evidence, engine))
            elif isinstance(limit, Limit):
                yield from self._of_metrics(limit, engine)

    def _of_metrics(self, limit: Limit, engine: str) -> Iterator[Outcome]:
        known = self.evidence.metrics
        named = _named(known, limit)
        if not named:
            remedy = metrics.remedy_for_absent(limit.metric, known)
            reason = f"the results have no such metric. {remedy}".strip()
            is_measurable = metrics.is_unmeasured(limit.metric, known)
            lacking = Outcome(
                engine, limit.metric, limit, reason=reason, is_measurable=is_measurable
            )
            yield run_defects.applied(lacking, run_defects.of_engine(self.evidence, engine))
        for metric in named:
            for earlier in self._releases(limit, engine, metric):
                yield self._outcome(limit, engine, metric, earlier)
        if limit.rule == "max_regression" and self.earlier and named:
            yield from self._dropped_metrics(limit, engine, self.earlier)

    def _depends_on_method(self, limit: Condition) -> bool:
        if isinstance(limit, Limit):
            return cuts.is_named(limit.metric) and not _named(self.evidence.metrics, limit)
        return isinstance(limit, DeviceLimit)

    def _method(self, engine: str) -> str:
        """A device updates in one way, so all its limits must hold for the same one."""
        device = self.budget.device
        if not device or not device.updates_per_month:
            return ""
        limits = filter(self._depends_on_method, self.budget.limits)
        own = [limit for limit in limits if engine in self._engines(limit)]

        def severity(method: str) -> tuple[bool, bool]:
            every = [outcome for limit in own for outcome in self._by_method(limit, engine, method)]
            return any(o.status == "broken" for o in every), not all(o.passes for o in every)

        return min(device_needs.allowed_methods(self.evidence, device, engine), key=severity)

    def _by_method(self, limit: Condition, engine: str, method: str) -> Iterator[Outcome]:
        if isinstance(limit, DeviceLimit) and (device := self.budget.device):
            asked = Outcome(engine, limit.metric, limit, method=method)
            own = run_defects.of_engine(self.evidence, engine)
            if limit.metric == SERVICE_CALLS:
                counts = cuts.count_cuts(self.evidence, engine)
                judged = service_calls.judged(asked, device, counts)
                failed = [one for one in own if one.status == "failed"]
                yield run_defects.applied(judged, [*counts.defects, *failed])
            elif limit.metric == FAULTS:
                caused = faults.of_engine(self.evidence, engine)
                yield run_defects.applied(faults.judged(asked, device.survives, caused), own)
            else:
                needs = device_needs.EngineNeeds(self.findings, device, engine, method)
                yield device_check.judged(asked, device, needs.of(limit.metric), own)
        elif isinstance(limit, Limit):
            yield from self._of_cuts(limit, engine, method)

    def _of_cuts(self, limit: Limit, engine: str, method: str) -> Iterator[Outcome]:
        names = [name for name in cuts.SHARES if metrics.matches(name, limit.metric)]
        if not names:
            cause, remedy = (
                f"{limit.metric} is not a share of the power cuts",
                suggestion(limit.metric, cuts.SHARES),
            )
            raise InputError(cause, remedy, self.budget.path, limit.line)
        if limit.rule != "max" or limit.amount.unit != "%":
            cause = f"{limit} does not fit {limit.metric}, which is a share of the cuts"
            raise InputError(cause, 'Write it as max = "20 %".', self.budget.path, limit.line)
        own = cuts.count_cuts(self.evidence, engine)
        failed = [
            one for one in run_defects.of_engine(self.evidence, engine) if one.status == "failed"
        ]
        patterns = [one.metric for one in self.budget.limits if engine in self._engines(one)]
        named = updates.named_methods(self.evidence, engine, [*patterns, *self.budget.prefer])
        for name in names:
            asked = Outcome(engine, name, limit, bound=limit.amount.number, unit="%", method=method)
            judged = cuts.judged(asked, own, [method] if method else named)
            yield run_defects.applied(judged, [*own.defects, *failed])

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

    def _engines(self, limit: Condition) -> list[str]:
        present = self.evidence.engines
        if limit.engines:
            # Where an engine's configurations stand side by side, its name means them all.
            plain = {one.name: one.engine for one in self.evidence.configurations}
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
        if others := [
            engine for engine in present if not self.evidence.is_baseline(engine, skipped)
        ]:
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

    def _outcome(
        self, limit: Limit, engine: str, metric: Metric, earlier: Evidence | None
    ) -> Outcome:
        outcome = Outcome(engine, metric.name, limit)
        found = run_defects.of_engine(self.evidence, engine)
        is_absolute = limit.rule in ("max", "min")
        in_percent = limit.amount.unit == "%" and not is_absolute
        bound = limit.amount.number if in_percent else limit.amount.to(metric.unit)
        if not in_percent and _is_for_a_board(limit, metric):
            reason = f"a counted clock gives {metric.unit}; write the limit in those"
            apart = replace(
                outcome, status="inconclusive", reason=reason, no_verdict=NoVerdict.EMULATED
            )
            return run_defects.applied(apart, found)
        if bound is None:
            cause = f"{limit} does not fit {metric.name}, which is in {metric.unit or 'no unit'}"
            remedy = "Give the limit in a unit of that kind."
            raise InputError(cause, remedy, self.budget.path, limit.line)
        unit = metric.unit if is_absolute else display.difference_unit(metric.unit)
        outcome = replace(outcome, bound=bound, unit="%" if in_percent else unit)

        own = summaries(self.evidence, metric.name).get(engine) or summarise(engine, [])
        sides = {"": own}
        if limit.rule == "max_overhead":
            baseline = like_baseline(self.evidence.configurations, engine, self.baseline)
            where = f" in {baseline}"
            sides[where] = baseline_fallback.reference(self.evidence, baseline, metric)
            found += run_defects.of_engine(self.evidence, baseline, where)
        elif limit.rule == "max_regression":
            if not earlier:
                reason = "give the earlier results with --against"
                lacking = replace(outcome, reason=reason, is_measurable=False)
                return run_defects.applied(lacking, found)
            if self.earlier and self.earlier.earlier:
                outcome = replace(outcome, release=earlier.name)
            where = " in the earlier results"
            sides[where] = releases.side(earlier, engine, metric)
            found += run_defects.of_engine(earlier, engine, where)
        iterations = [
            one
            for where, side in sides.items()
            for one in run_defects.of_samples(metric, side, where)
        ]
        for where, side in sides.items():
            if not side.n:
                status: Status = "failed" if side.left_out["failed"] else "missing"
                why = f" ({side.why_left_out})" if side.why_left_out else ""
                lacking = replace(outcome, status=status, reason=f"there is no value{where}{why}")
                return run_defects.applied(lacking, iterations + found)

        outcome = _judged(outcome, metric, *sides.values())
        if outcome.status == "holds" and (growth := self._growth(outcome, metric)):
            outcome = replace(outcome, status="missing", reason=device_needs.unbounded(growth))
        if (with_defects := run_defects.applied(outcome, iterations + found)) is not outcome:
            return with_defects
        left_out = own.left_out_words and f"left out: {own.left_out_words}"
        against = (
            f"against {s.engine}'s {s.fallback_metric}" for s in sides.values() if s.fallback_metric
        )
        return replace(outcome, reason=clauses(outcome.reason, left_out, *against))

    def _growth(self, outcome: Outcome, metric: Metric) -> Growth | None:
        """Memory that keeps rising is within a limit only because the plan was short."""
        owner, phase = metrics.owner(metric), metrics.phase(metric)
        growing = {
            one.engine: one
            for one in self.findings.growth
            if metric.kind == one.metric.kind == "memory" and metrics.phase(one.metric) == phase
            if one.owner == owner or (not owner and one.owner not in device_needs.OURS)
        }
        is_its_own = outcome.limit.rule == "max_overhead" and self.baseline not in growing
        is_limited = outcome.limit.rule == "max" or is_its_own
        return growing.get(outcome.engine) if is_limited and math.isfinite(outcome.bound) else None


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


def _judged(
    outcome: Outcome, metric: Metric, own: Summary, reference: Summary | None = None
) -> Outcome:
    why = why_no_verdict(metric, own, reference, limit=threshold(outcome, metric, reference))
    sides = [own, reference] if reference else [own]
    return decided(_measured(outcome, metric, own, reference), why, metric, sides)


def _measured(outcome: Outcome, metric: Metric, own: Summary, reference: Summary | None) -> Outcome:
    if reference is None:
        return replace(outcome, value=own.mean, interval=interval_of(metric, own))
    comparison = compare(metric, own, reference)
    sign = metric.sign
    value, interval = comparison.difference, comparison.interval
    if outcome.unit == "%":
        value, interval = comparison.percent, comparison.percent_interval
        sign *= -1 if (reference.mean or 0) < 0 else 1
    if value is None:
        worse_by = (comparison.difference or 0) * metric.sign
        return replace(outcome, beyond=100 * worse_by > outcome.bound * abs(reference.mean or 0))
    if metric.is_exact:
        interval = interval or Interval(value, value)
    ends = interval and Interval(*sorted(sign * end for end in interval))
    return replace(outcome, value=sign * value, interval=ends)
