"""What ran, how it went, and with which settings."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from ctbench.analysis.model.runs import DAMAGED_STORE, Run, failures
from ctbench.analysis.notices import rounds
from ctbench.formats.measuring.setup import INTAKE
from ctbench.hostutil import display
from ctbench.hostutil.text import counted, listed, printable
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.tables.table import Cell, Row, Table

_COUNTS = ("Boots", "Cut short", "Iterations", "Failed", "Throttled")


def runs(report: ReportInput) -> Section:
    evidence = report.findings.evidence
    by_engine = _by_engine(report)
    header = ("Engine", *_COUNTS, "Intake", "Set-up")
    rows = [_counts(engine, own) for engine, own in by_engine.items()]
    parts = [Part(tables=[Table(header, rows, figures=range(1, 7))])] if rows else []

    parts += [_rounds(card) for card in rounds.cards(evidence.runs)]
    problems = Counter(
        (
            run.engine,
            "set-up" if run.is_setup and not run.root_failed else suite or "the boot",
            words,
        )
        for run in evidence.runs
        for suite, words in failures(run)
    )
    if problems:
        listing = [(engine, where, str(n), words) for (engine, where, words), n in problems.items()]
        table = Table(("Engine", "In", "Times", "Cause"), listing, figures=(2,))
        parts.append(Part("Failures", tables=[table]))
    introduction = (
        "Intake is the time that the engine takes to import the payload. "
        "That happens once, in a boot that is not compared."
    )
    return Section("Runs", introduction, parts)


def settings(report: ReportInput) -> Section:
    evidence = report.findings.evidence
    rows = [
        (engine, "; ".join(f"{key}: {value}" for key, value in stated))
        for engine, own in _by_engine(report).items()
        if (stated := _merged(run.settings for run in own))
    ]
    measuring = evidence.measuring_runs()
    system = _merged(
        run.reality | run.identity | {"agent": printable(run.first["agent"])}
        for run in measuring
        if run.first
    )
    tables = {
        "Engines": Table(("Engine", "Settings"), rows),
        "System": Table(("Of", "Is"), system),
        "Plan": Table(("Key", "Value"), _merged(run.plan for run in measuring)),
    }
    parts = [Part(title, tables=[table]) for title, table in tables.items() if table.rows]
    return Section("Settings and versions", "", parts)


def _by_engine(report: ReportInput) -> dict[str, list[Run]]:
    every = report.findings.evidence.runs
    own = {e: [run for run in every if run.engine == e] for e in report.findings.engines}
    return {engine: found for engine, found in own.items() if found}


def _counts(engine: str, own: list[Run]) -> Row:
    boots = [run for run in own if not run.is_setup]
    setups = [run for run in own if run.is_setup]
    records = [record for run in boots for record in run.measurements]
    counts = (
        len(boots),
        sum(run.status == "interrupted" for run in boots),
        len(records),
        sum(bool(record.get("failure")) for record in records),
        sum(bool(record.get("throttled")) for record in records),
    )
    intakes = [m["values"].get(INTAKE.name) for run in setups for m in run.measurements]
    seconds = [intake["value"] for intake in intakes if intake and "value" in intake]
    intake = display.with_unit(display.number(fmean(seconds) if seconds else None), "s")
    return [engine, *map(str, counts), intake, _setup(setups) if setups else display.NOTHING]


def _setup(setups: list[Run]) -> Cell:
    status = "root did not boot" if setups[-1].root_failed else setups[-1].status
    damaged = sum(run.failed_with(DAMAGED_STORE) for run in setups)
    note = f"store found damaged in {counted(damaged, 'boot')}" if damaged else ""
    return Cell(status, "holds" if status == "done" else "failed", note)


def _rounds(card: rounds.CardRounds) -> Part:
    rows = [(str(number), ", ".join(engines)) for number, engines in card.order.items()]
    about = f"seed {card.seed}, {counted(len(rows), 'round')}"
    about += f"; the last lacks {listed(card.absent)}" if card.absent else ""
    return Part("One card", about, tables=[Table(("Round", "Order"), rows)] if rows else [])


def _merged(stated: Iterable[dict[str, str]]) -> list[tuple[str, str]]:
    """Each key with every value that it had."""
    seen: dict[str, dict[str, None]] = {}
    for values in stated:
        for key, value in values.items():
            seen.setdefault(key, {})[value] = None
    return [(key, listed(values)) for key, values in seen.items()]
