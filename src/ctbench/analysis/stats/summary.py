"""One engine's samples of one metric, reduced to its boots."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ctbench.analysis.model.evidence import Evidence, Sample
from ctbench.analysis.model.reasons import Doubt
from ctbench.analysis.stats.statistics import MeanEstimate, average
from ctbench.formats.errors import shortened

_BOOT_ID = re.compile(r"(?<=^\d{4})-[0-9a-f]{8}\+*$")
_MOST_REASONS = 2
_COUNT = re.compile(r"\d{1,20}")


@dataclass(frozen=True)
class Summary:
    engine: str
    units: list[float]  # A mean for each boot, and each sample that has no boot.
    estimate: MeanEstimate | None
    lowest: float | None
    highest: float | None
    iterations: int
    left_out: Counter[str]
    first_left_out: Sample | None
    emulated: bool
    fallback_metric: str = ""  # The metric that these figures are of, where it is another.
    places: tuple[int, ...] = ()  # Each unit's among the boots in time; empty if one has no boot.
    card: str = ""  # Engines with the same one booted in turn.
    counted: bool = False
    doubt: Doubt | None = None
    missing_because: tuple[str, ...] = ()  # The first few reasons of its missing values.
    governors: frozenset[str] = frozenset()
    mhz: float | None = None
    # Every engine's of this metric. Drift shows in them all, and grows while they are measured.
    peers: tuple["Summary", ...] = field(default=(), repr=False, compare=False)

    @property
    def n(self) -> int:
        return len(self.units)

    @property
    def mean(self) -> float | None:
        return self.estimate.mean if self.estimate else None

    @property
    def why_left_out(self) -> str:
        first = self.first_left_out
        return f"{first.status}: {shortened(first.explanation)}" if first else ""

    @property
    def left_out_words(self) -> str:
        return ", ".join(f"{count} {status}" for status, count in sorted(self.left_out.items()))


def summary_of(evidence: Evidence, engine: str, metric: str) -> Summary:
    return summarise(engine, evidence.of(engine, metric))


def summaries(evidence: Evidence, metric: str) -> dict[str, Summary]:
    """Every engine's, by its name."""
    every = (summary_of(evidence, engine, metric) for engine in evidence.engines)
    return {side.engine: side for side in as_peers(every)}


def as_peers(sides: Iterable[Summary]) -> list[Summary]:
    peers = tuple(sides)
    return [replace(side, peers=peers) for side in peers]


def summarise(engine: str, samples: list[Sample]) -> Summary:
    boots: dict[str | int, list[float]] = {}
    for place, sample in enumerate(samples):
        if sample.status == "ok" and sample.value is not None:
            boots.setdefault(sample.boot or place, []).append(sample.value)
    units = [average(values) for values in boots.values()]
    values = [value for boot in boots.values() for value in boot]
    left_out = [sample for sample in samples if sample.status != "ok"]
    speeds = [sample.mhz for sample in samples if sample.status == "ok" and sample.mhz]
    reasons = {s.note: None for s in left_out if s.status == "missing" and not s.of_earlier_agent}
    cards = {sample.card for sample in samples}
    return Summary(
        engine,
        units,
        MeanEstimate.of(units) if units else None,
        min(values, default=None),
        max(values, default=None),
        len(values),
        Counter(sample.status for sample in left_out),
        left_out[0] if left_out else None,
        any(sample.emulated for sample in samples),
        places=_places(list(boots), [sample.boot for sample in samples]),
        card=cards.pop() if len(cards) == 1 else "",
        counted=bool(samples) and all(sample.counted for sample in samples),
        doubt=next((one.doubt for one in samples if one.doubt), None),
        missing_because=tuple(reasons)[:_MOST_REASONS],
        governors=frozenset(sample.governor for sample in samples if sample.governor),
        mhz=average(speeds) if speeds else None,
    )


def _places(counted: list[str | int], every: list[str]) -> tuple[int, ...]:
    """By number where the names differ only in that, else as they came."""
    names = {name: _BOOT_ID.sub("", name) for name in dict.fromkeys(every) if name}
    order = list(names)
    if len({_COUNT.sub("0", name) for name in names.values()}) == 1:
        order.sort(key=lambda name: [int(count) for count in _COUNT.findall(names[name])])
    place: dict[str | int, int] = {name: index for index, name in enumerate(order)}
    return tuple(place[boot] for boot in counted) if place.keys() >= set(counted) else ()
