"""What the soak found to grow under each engine, and what a device's figures assume of growth."""

from collections.abc import Iterator, Mapping

from ctbench.analysis.budget import growth_check, growth_rates
from ctbench.analysis.budget.device import TITLES, DeviceSpec
from ctbench.analysis.budget.device_needs import EngineNeeds, Need
from ctbench.analysis.budget.growth_rates import RESOURCES, Soaked
from ctbench.analysis.model.evidence import Evidence
from ctbench.hostutil import display
from ctbench.hostutil.text import clauses, joined
from ctbench.output.tables import engine_tables
from ctbench.output.tables.table import Cell, EngineTable, Row


def of_soak(evidence: Evidence) -> list[EngineTable]:
    """Growth with time alone, since only a budget tells how often events happen."""
    rows: list[Row] = []
    no_events = DeviceSpec(starts_per_day=0)
    for engine in engine_tables.baseline_first(evidence):
        found = [growth_rates.soaked(evidence, engine, one, no_events) for one in RESOURCES]
        if every := [one for one in found if one]:
            cells = [_cell(one) if one else Cell(display.NOTHING) for one in found]
            rows.append([engine, growth_check.hours(every[0]), *cells])
    header = ["Engine", "Soak", *(f"{TITLES[aspect]}, MiB a day" for aspect in RESOURCES)]
    return [EngineTable(header, rows, title="Growth")] if rows else []


def assumptions(device: DeviceSpec, each: Mapping[str, EngineNeeds]) -> Iterator[str]:
    """Nothing for results in which no growth was looked for."""
    for aspect in (one for one in RESOURCES if one in device.aspects):
        engines: dict[str, list[str]] = {}
        for engine, needs in each.items():
            if words := in_words(aspect, needs.of(aspect)):
                engines.setdefault(words, []).append(engine)
        for words, alike in engines.items():
            yield f"{TITLES[aspect]} growth, {joined(alike, len(alike))}: {words}."


def in_words(aspect: str, need: Need) -> str:
    if soaked := need.soaked:
        found = _sources(soaked) or soaked.doubt or "none"
        unseen = f"less than {display.number(soaked.unseen)} MiB a day would go unseen"
        return f"{found}, in a soak of {growth_check.hours(soaked)}; {unseen}"
    if need.rise:
        return growth_check.rise_words(aspect, need.rise)
    return (
        "" if need.rise is None else "none in a window, but only the soak suite finds slow growth"
    )


def _cell(soaked: Soaked) -> Cell:
    if soaked.doubt:
        return Cell("not clear", note=clauses(_sources(soaked), soaked.doubt))
    if not soaked.total:
        return Cell("none found", note=f"less than {display.number(soaked.unseen)} would go unseen")
    return Cell(display.number(soaked.total), note=_sources(soaked))


def _sources(soaked: Soaked) -> str:
    every = (*soaked.sources, *soaked.limited)
    return ", ".join(f"{display.number(one.mib_a_day)} MiB a day from {one.what}" for one in every)
