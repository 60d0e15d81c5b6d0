"""What an engine needs of a device over its life. See docs/reference/budget.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctbench.analysis.budget import growth_rates, run_defects, updates
from ctbench.analysis.budget.device import DATA, FLASH, RAM, WEAR, DeviceSpec
from ctbench.analysis.budget.growth_rates import Soaked
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare.findings import Findings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Defect, Evidence, Metric, Sample
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.notices.growth import Growth
from ctbench.analysis.stats import meter_step
from ctbench.analysis.stats.no_verdict import interval_of, why_no_verdict
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary, summarise, summary_of
from ctbench.formats.errors import shortened
from ctbench.formats.measuring import phases, setup
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.suites import headroom, storage, update
from ctbench.hostutil import units

UNITS = {RAM: "MiB", FLASH: "MiB", WEAR: "MiB/day", DATA: "MiB/month"}
# The owners of memory that are ctbench's own. The peers include an application's load.
OURS = ("agent", "peers")

_USUAL_CHANGE = "library"


class Share(NamedTuple):
    """How much of a measured figure counts, where that is known only within a range."""

    likely: float = 1
    least: float = 1
    most: float = 1


_WHOLE = Share()
_LESS = Share(-1, -1, -1)
# Under pressure the kernel drops idle code, ours too. At least half of our memory is not code.
_LESS_UNDER_PRESSURE = Share(-1, -1, -0.5)
# The loopback's packets are large. A real link's have 1500 bytes: at least 52 of them are headers,
# and every second one is acknowledged. IPv6 takes 72, and a receiver may acknowledge each.
ON_A_LINK = Share((1500 + 52 / 2) / 1448, 1500 / 1448, (1500 + 72) / 1428)


class Term(NamedTuple):
    metric: Metric
    side: Summary
    times: float
    share: Share = _WHOLE

    @property
    def value(self) -> float:
        return self.times * self.share.likely * max(0, self.side.mean or 0)

    @property
    def ends(self) -> Interval:
        mean = self.side.mean or 0
        low, high = interval_of(self.metric, self.side) or (mean, mean)
        blur = meter_step.blur(self.metric, [self.side])
        corners = [
            self.times * share * max(0, amount)
            for share in (self.share.least, self.share.most)
            for amount in (low - blur, high + blur)
        ]
        return Interval(min(corners), max(corners))


@dataclass
class Need:
    terms: list[Term] = field(default_factory=list)
    lacks: str = ""  # Why the true need may be more than the terms.
    surplus: str = ""  # Why it may be less, by up to `surplus_mib`.
    surplus_mib: float = 0
    defects: list[Defect] = field(default_factory=list)  # Of what it is made of.
    once_mib: float = 0
    # What comes on top of the terms, day by day. Each is None where it was not looked for.
    soaked: Soaked | None = None
    rise: float | None = None  # In the windows, in MiB a day.

    @property
    def value(self) -> float:
        return math.fsum(term.value for term in self.terms)

    @property
    def interval(self) -> Interval:
        """The terms' ends added up, which is wide enough however the terms hang together."""
        low, high = map(math.fsum, zip(*(term.ends for term in self.terms), strict=True))
        return Interval(max(0, low), high)

    def why_no_verdict(self, bound: float | None = None) -> NoVerdict | None:
        every = [why_no_verdict(term.metric, term.side) for term in self.terms]
        main = self.terms[0]
        if bound is not None:
            room = (bound - self.value + main.value) / (main.times * main.share.likely)
            every.append(why_no_verdict(main.metric, main.side, limit=room))
        return next(filter(None, every), None)

    def lack(self, why: str) -> None:
        self.lacks = self.lacks or why


class EngineNeeds:
    """One engine's, when it is updated by `method`; unless given, by the one that sends least."""

    def __init__(
        self, findings: Findings, device: DeviceSpec, engine: str, method: str = ""
    ) -> None:
        self._evidence, self._device, self._engine = findings.evidence, device, engine
        self._growth = [one for one in findings.growth if one.engine == engine]
        self.change = assumed_change(self._evidence, device)
        self.phase = metrics.busy_phase(self._evidence)
        self.method = method or allowed_methods(self._evidence, device, engine)[0]

    def of(self, aspect: str) -> Need:
        need = Need()
        {RAM: self._ram, FLASH: self._flash, WEAR: self._wear, DATA: self._data}[aspect](need)
        if aspect in growth_rates.RESOURCES:
            self._add_growth(need, aspect)
        return need

    def _add_growth(self, need: Need, aspect: str) -> None:
        need.rise = growth_rates.window_rise(self._evidence, self._engine, aspect)
        need.soaked = growth_rates.soaked(self._evidence, self._engine, aspect, self._device)
        if need.soaked and need.terms:
            self._add(need, growth_rates.RESOURCES[aspect].bounded)

    def _ram(self, need: Need) -> None:
        is_searched = is_ram_searched(self._evidence)
        total = headroom.NEEDED if is_searched else phases.WITH_CODE.at(phase=self.phase)
        if not self._add(need, total, at_peak=True):
            return
        owned = {one: phases.OWNED.at(phase=self.phase, owner=one) for one in (*OURS, "tmpfs")}
        known = {owner: metric for owner, metric in owned.items() if self._side(metric).n}
        # The kernel books files in RAM as cache, though it cannot drop them.
        if "tmpfs" in known and not is_searched:
            self._add(need, known["tmpfs"], at_peak=True)
        less = _LESS_UNDER_PRESSURE if is_searched else _LESS
        for owner in OURS:
            if owner in known:
                self._add(need, known[owner], share=less, at_peak=not is_searched)
            elif is_searched:
                need.surplus = (
                    f"it includes ctbench's own memory, which the {self.phase} suite measures"
                )
                need.surplus_mib = math.inf
        if self._device.updates_per_month:
            self._add(need, self._updating(update.PEAK_MEMORY))
        for growth in filter(is_the_products, self._growth):
            need.lack(unbounded(growth))

    def _flash(self, need: Need) -> None:
        if not self._add(need, storage.TOTAL):
            return
        if self._side(storage.PAYLOAD).n:
            self._add(need, storage.PAYLOAD, share=_LESS)
        elif self.phase == "application" and (store := self._side(storage.STORE).mean):
            need.surplus = "the store also holds ctbench's payload, whose size was not recorded"
            need.surplus_mib = store
        if not self._device.updates_per_month:
            return
        self._add(need, self._updating(update.PEAK_STORAGE))
        kept, count = self._updating(update.KEPT), self._device.old_releases
        each = self._side(kept).mean
        if each is not None and each <= kept.least:  # Mere bookkeeping, and no old release.
            return
        if count is not None:
            self._add(need, kept, count)
        elif each is None:
            self._add(need, kept)
        else:
            need.lack(f"each update leaves {each:.3g} MiB behind; give years or releases_kept")

    def _wear(self, need: Need) -> None:
        device = self._device
        self._add(need, phases.DAILY.at(phase=self.phase), unit=UNITS[WEAR])
        for metric in (phases.START_WRITTEN, phases.STOP_WRITTEN) if device.starts_per_day else ():
            self._add(need, metric.at(phase=self.phase), device.starts_per_day)
        if device.updates_per_month:
            each_day = device.updates_per_month / units.DAYS_A_MONTH
            self._add(need, self._updating(update.WRITTEN), each_day)
        # A samples table has no set-up. All that is on the flash was written to it once.
        once = intake_mib(self._evidence, self._engine)
        once = self._side(storage.TOTAL).mean if once is None else once
        if once is None:
            need.lack("the results lack the engine's set-up run, which tells what it first writes")
        need.once_mib = once or 0

    def _data(self, need: Need) -> None:
        times = self._device.updates_per_month
        self._add(need, self._updating(update.WIRE), times, share=ON_A_LINK)

    def _add(
        self,
        need: Need,
        asked: MetricSpec,
        times: float = 1,
        *,
        unit: str = "MiB",
        share: Share = _WHOLE,
        at_peak: bool = False,
    ) -> bool:
        """Says whether it has a value. One that some boots lack is added, and is not the whole."""
        metric, side = self._evidence.metrics.get(asked.name), self._side(asked)
        samples = self._evidence.of(self._engine, asked.name)
        need.defects += run_defects.of_samples(metric, side) if metric else []
        scale = metric and units.factor(metric.unit, unit)
        gap = next((one for one in samples if one.status == "missing"), side.first_left_out)
        why = shortened(gap.note) if gap else ""
        if not (metric and side.n and scale):
            need.lack(why or self._why_absent(asked))
            return False
        if side.left_out["missing"]:
            need.lack(f"some boots have no value, because {why}")
        side = summarise(self._engine, _peaks(samples)) if at_peak else side
        need.terms.append(Term(metric, side, times * scale, share))
        return True

    def _why_absent(self, asked: MetricSpec) -> str:
        suite = asked.name.partition(".")[0]
        of_suite = (name for name in self._evidence.metrics if name.startswith(f"{suite}."))
        if not any(self._evidence.of(self._engine, name) for name in of_suite):
            return f"the {suite} suite was not run"
        if suite == update.NAME and not self._side(self._updating(update.WIRE)).n:
            method = updates.method_words(self._engine, self.method)
            return f"no update of {update.TITLES[self.change]} by {method} was measured"
        return f"the results have no value for {asked.name}"

    def _side(self, metric: MetricSpec) -> Summary:
        return summary_of(self._evidence, self._engine, metric.name)

    def _updating(self, metric: MetricSpec) -> MetricSpec:
        return metric.at(change=self.change, means=self.method)


def of_engines(
    findings: Findings, device: DeviceSpec, outcomes: Sequence[Outcome]
) -> dict[str, EngineNeeds]:
    """Each by the update method that its outcomes are for."""
    methods = {outcome.engine: outcome.method for outcome in outcomes if outcome.method}
    return {
        engine: EngineNeeds(findings, device, engine, methods.get(engine, ""))
        for engine in findings.evidence.engines
    }


def allowed_methods(evidence: Evidence, device: DeviceSpec, engine: str) -> list[str]:
    """Those that were measured, the one that sends least first."""
    change, means = assumed_change(evidence, device), device.means
    sent: dict[str, float] = {
        method: updates.sent(evidence, engine, change, method).mean or 0
        for method in updates.methods_used(evidence, engine, change)
        if means in ("any", method) or (means == "own" and updates.is_own(engine, method))
    }
    return sorted(sent, key=sent.__getitem__) or ["plain"]


def assumed_change(evidence: Evidence, device: DeviceSpec) -> str:
    """The same for every engine."""
    measured = updates.changes(evidence)
    likeliest = (one for one in (update.OWN_RELEASE, _USUAL_CHANGE, *measured) if one in measured)
    return device.change or next(likeliest, _USUAL_CHANGE)


def is_ram_searched(evidence: Evidence) -> bool:
    return headroom.NEEDED.name in evidence.metrics


def intake_mib(evidence: Evidence, engine: str) -> float | None:
    records = (one for run in evidence.runs if run.engine == engine for one in run.measurements)
    stated = (record["values"].get(setup.WRITTEN.name) for record in records)
    amounts = [one["value"] for one in stated if one and math.isfinite(one.get("value", math.nan))]
    return amounts[-1] if amounts else None


def unbounded(growth: Growth) -> str:
    return f"{growth.notice.what}, and it is not known where that ends"


def is_the_products(growth: Growth) -> bool:
    return growth.metric.kind == "memory" and growth.owner not in OURS


def _peaks(samples: list[Sample]) -> list[Sample]:
    """Each boot's highest iteration: memory must be there for the worst, not for the mean."""
    highest: dict[str | int, Sample] = {}
    for place, sample in enumerate(samples):
        if sample.status == "ok":
            seen = highest.get(sample.boot or place, sample)
            highest[sample.boot or place] = max(seen, sample, key=lambda one: one.value or 0)
    return list(highest.values())
