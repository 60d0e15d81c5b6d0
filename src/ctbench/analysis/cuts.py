"""Counts how each engine's power cuts ended, and holds the shares to a budget."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ctbench.analysis import facts, statistics
from ctbench.analysis.evidence import Evidence
from ctbench.analysis.notices import Notice, shortened
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.runs import Run, failures
from ctbench.analysis.statistics import Interval
from ctbench.analysis.text import counted, listed
from ctbench.formats import cuts

VISITS, DAMAGED = f"{cuts.NAME}.needing_a_visit", f"{cuts.NAME}.damaged"
# The shares that a budget can limit: each one's title, and the outcomes that it takes in.
SHARES: dict[str, tuple[str, tuple[cuts.Outcome, ...]]] = {
    VISITS: ("Power cuts that need a visit", cuts.NEEDING_A_VISIT),
    DAMAGED: ("Power cuts that leave damaged files", ("damaged",)),
}
NOT_MODELLED = (
    "A cut loses what Linux had not synced. A card's own controller, which can lose or ruin "
    "what was synced too, is not modelled."
)

_MOST_CUTS = 1000


@dataclass(frozen=True)
class Tally:
    judged: list[cuts.Cut]
    unjudged: list[str]  # What went wrong in the runs that were to judge a cut.

    def count(self, *outcomes: cuts.Outcome) -> int:
        return sum(cut["outcome"] in outcomes for cut in self.judged)

    def percent(self, *outcomes: cuts.Outcome) -> tuple[float, Interval]:
        hits, tries = self.count(*outcomes), len(self.judged)
        low, high = statistics.share_interval(hits, tries)
        return 100 * hits / tries, Interval(100 * low, 100 * high)


def tally(evidence: Evidence, engine: str) -> Tally:
    runs = [run for run in evidence.cut_runs if run.engine == engine]
    judged = [record["cut"] for run in runs for record in run.measurements if "cut" in record]
    return Tally(judged, [words for run in runs for words in _troubles(run)])


def tallies(evidence: Evidence) -> dict[str, Tally]:
    """Of the engines that have had a cut judged."""
    return {engine: own for engine in evidence.engines if (own := tally(evidence, engine)).judged}


def is_named(pattern: str) -> bool:
    """Only by their own first word: `*` alone stands for what boots measure."""
    return pattern.casefold().startswith(f"{cuts.NAME}.")


def damage(evidence: Evidence) -> list[str]:
    """Nothing on the device would notice this outcome, so it is said before any other."""
    return [
        f"{engine} ran with damaged files after {count} of {counted(len(own.judged), 'power cut')}."
        for engine, own in tallies(evidence).items()
        if (count := own.count("damaged"))
    ]


def notices(evidence: Evidence) -> Iterator[Notice]:
    for engine in evidence.engines:
        own = tally(evidence, engine)
        if own.unjudged:
            causes = listed(map(shortened, dict.fromkeys(own.unjudged)), 2)
            yield Notice.of(
                engine, f"{counted(len(own.unjudged), 'failure')} among its cuts", causes
            )
        runs = [run for run in evidence.cut_runs if run.engine == engine]
        for line in facts.unmet(runs):
            yield Notice.of(engine, f"it is not proved that damage would be seen, since {line}")
        plans = [run.plan for run in runs if run.first]
        planned = plans[-1].get(cuts.COUNT.key, "") if plans else ""
        if planned.isdecimal() and len(planned) < 9 and len(own.judged) < int(planned):
            what = f"only {len(own.judged)} of the plan's {planned} power cuts are here"
            yield Notice.of(engine, what)


def judged(outcome: Outcome, own: Tally) -> Outcome:
    """`outcome` names a share, and has its bound in per cent."""
    if not own.judged:
        return replace(outcome, reason=f"the power was never cut; set {cuts.COUNT.key} in the plan")
    outcomes = SHARES[outcome.metric][1]
    value, interval = own.percent(*outcomes)
    hits, tries = own.count(*outcomes), len(own.judged)
    said = f"{hits} of {counted(tries, 'cut')}"
    outcome = replace(outcome, value=value, interval=interval, reason=said)
    if interval.low > outcome.bound:
        return replace(outcome, status="broken")
    if interval.high <= outcome.bound:
        return replace(outcome, status="holds")
    more = _more_cuts(hits / tries, tries, outcome.bound / 100)
    told = f"about {counted(more, 'more cut')}" if more else f"not even {_MOST_CUTS} cuts"
    return replace(outcome, status="inconclusive", reason=f"{said}; {told} would tell")


def _more_cuts(share: float, tries: int, bound: float) -> int | None:
    for n in range(tries + 1, _MOST_CUTS + 1):
        low, high = statistics.share_interval(share * n, n)
        if not low <= bound < high:
            return n - tries
    return None


def _troubles(run: Run) -> Iterator[str]:
    """A failure beside a cut's outcome is only its cause."""
    if not any("cut" in record and "failure" in record for record in run.measurements):
        yield from (words for _, words in failures(run))
