"""Evidence as a samples table, which reads back to the same verdicts."""

from ctbench.analysis.model.evidence import DIFFERS, Evidence, Sample
from ctbench.analysis.tables import configurations, truncation
from ctbench.analysis.tables.reader import ABOUT_ENGINE, EXPORTED, FORMAT, FRAME, REMARK
from ctbench.analysis.tables.tool_settings import SETTINGS
from ctbench.output.data import csv_text

HEADER = ("engine", "metric", "value", "unit", "better", "boot", "iteration", *EXPORTED)


def as_samples_table(evidence: Evidence) -> str:
    cells = {e: configurations.cells(evidence.configurations, e) for e in evidence.engines}
    rows = (
        (
            *(_guarded(engine), metric.name, sample.value if sample.status == "ok" else None),
            *(metric.unit, metric.better, sample.boot, sample.iteration, metric.kind),
            *(sample.cpu, _note(sample), metric.resolution),
            *(sample.compare_with, sample.card),
            *(cells[engine].key, "" if place else cells[engine].traits),
            *(sample.governor, sample.mhz),
        )
        for engine in evidence.engines
        for metric in evidence.metrics.values()
        for place, sample in enumerate(evidence.of(engine, metric.name))
    )
    notes = [(engine, ": ".join(one)) for engine, own in evidence.defects.items() for one in own]
    notes += [(e, f"{DIFFERS}: {one}") for e, own in evidence.differences.items() for one in own]
    about_engines = (
        {
            "engine": _guarded(engine),
            "metric": ABOUT_ENGINE,
            "ctbench_note": note,
            "ctbench_configuration": cells[engine].key,
            "ctbench_traits": cells[engine].traits,
        }
        for engine, note in notes
    )
    every = [*rows, *(map(row.get, HEADER) for row in about_engines)]
    framed = (
        (*row, FORMAT, truncation.place(number, len(every)))
        for number, row in enumerate(every, start=1)
    )
    return csv_text((*HEADER, *FRAME), framed)


def _guarded(first_cell: str) -> str:
    return f"'{first_cell}" if REMARK.match(first_cell.lstrip("'")) else first_cell


def _note(sample: Sample) -> str:
    """A throttled value stands here, where no spreadsheet will average it in."""
    if sample.status == "ok":
        return sample.note if sample.note.startswith(SETTINGS) else str(sample.doubt or "")
    kept = "" if sample.value is None else f" (measured {sample.value:g})"
    return f"{sample.status}: {sample.explanation}{kept}"
