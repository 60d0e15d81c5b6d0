"""Counts how each engine's power cuts ended, and holds the shares to a budget."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ctbench.analysis.budget import updates
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.model.evidence import Defect, Evidence
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run, failures, planned
from ctbench.analysis.notices import facts
from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.statistics import Interval
from ctbench.formats import cuts
from ctbench.formats.errors import shortened
from ctbench.formats.results import SURVIVING
from ctbench.formats.suites import update
from ctbench.hostutil.text import counted, joined, listed, printable

VISITS, DAMAGED = f"{cuts.NAME}.needing_a_visit", f"{cuts.NAME}.damaged"
# The shares that a budget can limit: each one's title, and the outcomes that it takes in.
SHARES: dict[str, tuple[str, tuple[cuts.Outcome, ...]]] = {
    VISITS: ("Power cuts that need a service call", cuts.NEEDING_A_VISIT),
    DAMAGED: ("Power cuts that leave damaged files", ("damaged",)),
}
NOT_MODELLED = (
    "A cut loses what Linux had not synced. A card's own controller, which can lose or ruin "
    "what was synced too, is not modelled."
)

_MOST_CUTS = 1000
_FILE_STATES: dict[cuts.FileState, str] = {
    "empty": "had no bytes",
    "zeros": "held only zeros",
    "short": "ended early",
    "garbled": "had the wrong digest",
}


@dataclass(frozen=True)
class CutCounts:
    judged: list[cuts.Cut]
    defects: list[Defect]  # Why these may not be all the cuts that were made.
    is_emulated: bool = False  # So their seconds are not a board's.

    @property
    def sampled(self) -> "CutCounts":
        """Those at random moments of an update. Only they make a share."""
        return replace(self, judged=[c for c in self.judged if cuts.asked_by(c) is cuts.COUNT])

    @property
    def of_updates(self) -> list[cuts.Cut]:
        return self.of_phase(*cuts.OF_AN_UPDATE)

    def of_phase(self, *phases: cuts.Phase) -> list[cuts.Cut]:
        return [cut for cut in self.judged if cut["phase"] in phases]

    def of_method(self, method: str) -> "CutCounts":
        """Without those that interrupted another update method, if one is given."""
        other = [cut for cut in self.of_updates if method not in ("", cut["means"])]
        return replace(self, judged=[cut for cut in self.judged if cut not in other])

    def count(self, *outcomes: cuts.Outcome) -> int:
        return sum(cut["outcome"] in outcomes for cut in self.judged)

    def percent(self, *outcomes: cuts.Outcome) -> tuple[float, Interval]:
        hits, tries = self.count(*outcomes), len(self.judged)
        low, high = statistics.share_interval(hits, tries)
        return 100 * hits / tries, Interval(100 * low, 100 * high)


def count_cuts(evidence: Evidence, engine: str) -> CutCounts:
    runs = _runs(evidence, engine)
    judged = [record["cut"] for run in runs for record in run.measurements if "cut" in record]
    is_emulated = any(run.reality.get("cpu") in SURVIVING for run in runs)
    return CutCounts(judged, [*_unjudged(runs), *_lost(runs, len(judged))], is_emulated)


def counts_by_engine(evidence: Evidence) -> dict[str, CutCounts]:
    """Of the engines that have had a cut judged."""
    return {
        engine: own for engine in evidence.engines if (own := count_cuts(evidence, engine)).judged
    }


def is_named(pattern: str) -> bool:
    """Only by their own first word: `*` alone stands for what boots measure."""
    return pattern.casefold().startswith(f"{cuts.NAME}.")


def damage(evidence: Evidence) -> list[str]:
    """Nothing on the device would notice this outcome, so it is said before any other."""
    return [
        f"{engine} ran with damaged files after {count} of {counted(len(own.judged), 'power cut')}."
        for engine, own in counts_by_engine(evidence).items()
        if (count := own.count("damaged"))
    ]


def downtime(evidence: Evidence) -> list[str]:
    """Outside an update, it is harm already that the application had to be installed again."""
    return [
        f"{engine} did not come back by itself after {count} of "
        f"{counted(len(outside), 'power cut')} outside an update."
        for engine, own in counts_by_engine(evidence).items()
        for outside in [own.of_phase("boot", "running")]
        if (count := sum(cut["outcome"] == "mended" for cut in outside))
    ]


def store_finding(judged: list[cuts.Cut]) -> str:
    """What the store's files held after the harmful cut that broke the most of them."""
    opened = [cut for cut in judged if cuts.is_harmful(cut) and store_words(cut)]
    if not opened:
        return ""
    worst = max(opened, key=lambda cut: sum(cut["store"]["broken"].values()))
    return f"after the cut {cuts.when(worst)}, {store_words(worst)}."


def store_words(cut: cuts.Cut) -> str:
    """Empty if its files were not opened, or all were whole."""
    if not (store := cut.get("store")):
        return ""
    parts = []
    if store["broken"]:
        states = joined([f"{n} {_FILE_STATES[state]}" for state, n in store["broken"].items()])
        example = "".join(f", such as {_file_words(one)}" for one in store["examples"][:1])
        parts.append(f"of {counted(store['checked'], 'new file')} in the store, {states}{example}")
    if names := [*map(printable, store["empty_records"])]:
        parts.append(f"the engine's own records were empty ({listed(names, 4)})")
    if parts and store.get("is_listed"):
        parts.append("the engine still listed the new release as complete")
    return "; ".join(parts)


def _file_words(file: cuts.BrokenFile) -> str:
    whole = f" of {file['expected_size']:,}" if "expected_size" in file else ""
    return f"{printable(file['name'])} with {file['size']:,}{whole} bytes"


def notices(evidence: Evidence) -> Iterator[Notice]:
    for engine in evidence.engines:
        for defect in count_cuts(evidence, engine).defects:
            yield Notice.of(engine, defect.reason)
        for line in facts.unmet(_runs(evidence, engine)):
            yield Notice.of(engine, f"it is not proved that damage would be seen, since {line}")


def judged(outcome: Outcome, own: CutCounts, methods: Collection[str] = ()) -> Outcome:
    """`outcome` names a share, and has its bound in per cent.

    `methods` are the update methods that the rest of the budget counts on. Others say nothing.
    """
    if not (sampled := own.sampled).judged:
        where = " at random moments of an update" if own.judged else ""
        reason = f"the power was never cut{where}; set {cuts.COUNT.key} in the plan"
        return replace(outcome, reason=reason)
    own = sampled
    if methods:
        alike = [cut for cut in own.judged if cut["means"] in methods]
        if not alike:
            return replace(outcome, reason=other_method(outcome.engine, own, min(methods)))
        own = replace(own, judged=alike)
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
    return replace(outcome, status="inconclusive", reason=f"{said}; {told} would settle it")


def _more_cuts(share: float, tries: int, bound: float) -> int | None:
    for n in range(tries + 1, _MOST_CUTS + 1):
        low, high = statistics.share_interval(share * n, n)
        if not low <= bound < high:
            return n - tries
    return None


def other_method(engine: str, own: CutCounts, wanted: str) -> str:
    made = printable(updates.method_words(engine, own.of_updates[0]["means"]))
    assumed = updates.method_words(engine, wanted)
    return (
        f"the cuts interrupted {made}, but its data is counted for {assumed}"
        f'; cut that too, with {update.KINDS.key} = ["{wanted}"] in the plan'
    )


def _runs(evidence: Evidence, engine: str) -> list[Run]:
    own = (run for run in evidence.cut_runs if run.engine == engine)
    return sorted(own, key=lambda run: run.counter)


def _unjudged(runs: list[Run]) -> Iterator[Defect]:
    """The cut that kills the boot after it may be the worst of all."""
    if problems := [words for run in runs for words in _failures(run)]:
        causes = listed(map(shortened, dict.fromkeys(problems)), 2)
        yield Defect("failed", f"{counted(len(problems), 'failure')} among its cuts ({causes})")
    # The first run has no cut to judge.
    silent = [run for run in runs[1:] if not _has_cut(run) and not run.torn_lines]
    if died := [run.name for run in silent if run.status == "interrupted"]:
        said = f"{counted(len(died), 'boot')} after a cut ended before judging it"
        yield Defect("failed", f"{said} ({listed(died, 3)})")


def _lost(runs: list[Run], count: int) -> Iterator[Defect]:
    if torn := [run.name for run in runs if run.torn_lines and not _has_cut(run)]:
        yield Defect("missing", f"the record of a cut is torn ({listed(torn, 3)})")
    if headless := [run.name for run in runs if not run.first and _has_cut(run)]:
        yield Defect("missing", f"a cut's run has lost its first record ({listed(headless, 3)})")
    if doubled := [run.name for run in runs if run.differing_copy]:
        yield Defect("missing", f"two copies of a cut's run differ ({listed(doubled, 3)})")
    numbers = [one["iteration"] for run in runs for one in run.measurements if "cut" in one]
    if count < (due := sum(planned(runs, one.key) for one in cuts.COUNTS)):
        yield Defect("missing", f"only {count} of the plan's {due} power cuts are here")
    elif count < max(numbers, default=0):
        yield Defect("missing", f"only {count} of its {max(numbers)} power cuts are here")


def _has_cut(run: Run) -> bool:
    return any("cut" in record for record in run.measurements)


def _failures(run: Run) -> Iterator[str]:
    """A failure beside a cut's outcome is only its cause."""
    if not any("cut" in record and "failure" in record for record in run.measurements):
        yield from (words for _, words in failures(run))
