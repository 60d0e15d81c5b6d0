"""Tables with a row for each engine and no baseline to need: cuts, updates and wear.

The terminal, Markdown and the report each lay a `Sheet` out in their own way.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctbench.analysis.budget import cuts, device_needs, updates
from ctbench.analysis.compare import wording
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.notices import facts
from ctbench.analysis.stats.no_verdict import NoVerdict, why_no_verdict
from ctbench.analysis.stats.summary import summarise
from ctbench.formats.cuts import NEEDING_A_VISIT, OUTCOMES
from ctbench.formats.measuring import phases, wear
from ctbench.formats.suites import update
from ctbench.hostutil.text import listed, printable

_CUT_COLUMNS = ("Old release", "New release", "Mended", "Wiped", "Damaged files")


class TableCell(NamedTuple):
    text: str
    tone: str = ""  # An outcome's status.
    note: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


@dataclass(frozen=True)
class EngineTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    figures: Sequence[int] = ()  # The columns that hold numbers.
    notes: Sequence[str] = ()
    alarms: Sequence[str] = ()  # These stand above the table.

    def as_lines(self) -> list[str]:
        """For what has no place for a second table."""
        rows = (zip(self.header[1:], row[1:], strict=True) for row in self.rows)
        cells = ("; ".join(f"{title}: {entry}" for title, entry in row) for row in rows)
        said = (
            f"{self.title}, {row[0]}. {own}." for row, own in zip(self.rows, cells, strict=True)
        )
        return [*self.alarms, *said, *self.notes]


def of_cuts(evidence: Evidence) -> list[EngineTable]:
    """Like the others here, one sheet or none."""
    rows, ways = [], {}
    for engine in baseline_first(evidence):
        if not (own := cuts.tally(evidence, engine)).judged:
            continue
        counts = ((own.count(outcome), outcome in NEEDING_A_VISIT) for outcome in OUTCOMES)
        entries = (TableCell(str(n), "broken" if n and is_bad else "") for n, is_bad in counts)
        share, (low, high) = own.percent(*NEEDING_A_VISIT)
        decimals = 0 if len(own.judged) < 100 else 1
        visits = f"{share:.{decimals}f} % ({low:.{decimals}f} to {high:.{decimals}f})"
        rows.append(
            [TableCell(engine), TableCell(str(len(own.judged))), *entries, TableCell(visits)]
        )
        used = dict.fromkeys(printable(updates.means(engine, cut["means"])) for cut in own.judged)
        ways[engine] = " or ".join(used)
    header = ("Engine", "Cuts", *_CUT_COLUMNS, "Needs a visit (95 %)")
    notes = (
        "After a cut the old or the new release runs, or trying again mends it. A visit is "
        "needed when the store must be wiped, or when it runs with damaged files.",
        f"Updated by {by_engines(ways)}.",
        cuts.NOT_MODELLED,
    )
    title = "Power cuts in and just after an update"
    return (
        [EngineTable(title, header, rows, range(1, 8), notes, cuts.damage(evidence))]
        if rows
        else []
    )


def of_update_data(evidence: Evidence) -> list[EngineTable]:
    changes = updates.changes(evidence)
    rows = [
        [TableCell(engine), TableCell(updates.means(engine, way))]
        + [_mean(evidence, engine, update.WIRE.at(change=c, means=way).name) for c in changes]
        for engine, way in _updaters(evidence, changes)
    ]
    header = ["Engine", "By", *(update.TITLES[change].capitalize() for change in changes)]
    title = "Data of an update (MiB)"
    return [EngineTable(title, header, rows, range(2, len(header)))] if rows else []


def of_update(evidence: Evidence, change: str) -> EngineTable:
    """Every figure of one change."""
    header, columns = ["Engine", "By"], []
    for figure in update.FIGURES:
        names = {way: figure.at(change=change, means=way).name for way in updates.WAYS}
        if known := [evidence.metrics[name] for name in names.values() if name in evidence.metrics]:
            title = figure.title.rpartition(": ")[2]
            header.append(f"{title[0].upper()}{title[1:]} ({known[0].unit})")
            columns.append(names)
    rows = [
        [TableCell(engine), TableCell(updates.means(engine, way))]
        + [_mean(evidence, engine, names[way]) for names in columns]
        for engine, way in _updaters(evidence, [change])
    ]
    return EngineTable(update.TITLES[change].capitalize(), header, rows, range(2, len(header)))


def of_writes(evidence: Evidence) -> list[EngineTable]:
    phase = metrics.busy_phase(evidence)
    columns = {
        "Idle (MiB/day)": phases.DAILY.at(phase="idle").name,
        f"{phase.capitalize()} (MiB/day)": phases.DAILY.at(phase=phase).name,
        "A start (KiB)": phases.START_WRITTEN.at(phase=phase).name,
        "A stop (KiB)": phases.STOP_WRITTEN.at(phase=phase).name,
    }
    columns = {title: name for title, name in columns.items() if name in evidence.metrics}
    rows, notes = [], []
    for engine in baseline_first(evidence):
        intake = TableCell(wording.number(device_needs.intake_mib(evidence, engine)))
        rows.append(
            [TableCell(engine), *(_mean(evidence, engine, n) for n in columns.values()), intake]
        )
    for title, name in columns.items():
        sides = (
            summarise(engine, evidence.of(engine, name)) for engine in baseline_first(evidence)
        )
        gaps = ((side.engine, side.first_left_out) for side in sides if not side.n)
        reasons = {engine: gap.note for engine, gap in gaps if gap}
        notes += [f"{title.partition(' (')[0]}, {line}" for line in grouped(reasons)]
    header = ["Engine", *columns, "Intake (MiB)"]
    notes += conditions(evidence, phase)
    return (
        [EngineTable("Flash writes", header, rows, range(1, len(header)), notes)] if columns else []
    )


def conditions(evidence: Evidence, phase: str) -> list[str]:
    seen = facts.by_suite(evidence.runs).get(phase, {})
    lines = [f"Health checks: {listed(own, 2)}." for own in [seen.get(wear.HEALTH_CHECKS)] if own]
    if wear.IN_RAM in seen.get(wear.JOURNAL, ()):
        lines.append("The journal was in RAM, so what an engine logs there wore nothing.")
    return [" ".join(lines)] if lines else []


def _mean(evidence: Evidence, engine: str, name: str) -> TableCell:
    side, metric = summarise(engine, evidence.of(engine, name)), evidence.metrics.get(name)
    if not metric or not side.n:
        return TableCell(wording.NOTHING, note="failed" if side.left_out["failed"] else "")
    why = why_no_verdict(metric, side)
    # These tables give plain means, for which one boot is enough.
    doubt = None if why is NoVerdict.ONE_BOOT else why
    note = ", ".join(filter(None, (doubt, side.left_out_words)))
    return TableCell(wording.number(side.mean), note=note)


def _updaters(evidence: Evidence, changes: list[str]) -> list[tuple[str, update.Way]]:
    return [
        (engine, way)
        for engine in baseline_first(evidence)
        for way in updates.WAYS
        if any(way in updates.ways(evidence, engine, change) for change in changes)
    ]


def baseline_first(evidence: Evidence) -> list[str]:
    return sorted(evidence.engines, key=lambda engine: not evidence.is_baseline(engine))


def _alike(said: dict[str, str]) -> Iterable[tuple[str, str]]:
    """Each text once, with the engines that have it."""
    for text in dict.fromkeys(filter(None, said.values())):
        yield text, listed((engine for engine, own in said.items() if own == text), 12)


def by_engines(ways: dict[str, str]) -> str:
    return "; ".join(f"{means} ({engines})" for means, engines in _alike(ways))


def grouped(reasons: dict[str, str]) -> list[str]:
    return [f"under {engines}: {why}." for why, engines in _alike(reasons)]
