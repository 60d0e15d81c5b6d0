"""Turns tables' rows into samples: one spelling for each name, one unit for each metric."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ctbench.analysis import catalogue, table_doubts, table_numbers, units
from ctbench.analysis.evidence import Evidence, Metric, Sample, Status
from ctbench.analysis.table import Row, Table
from ctbench.analysis.text import printable
from ctbench.formats.errors import InputError

_LEFT_OUT: dict[str, Status] = {"failed": "failed", "throttled": "throttled", "missing": "missing"}


def add_tables(evidence: Evidence, tables: list[Table]) -> None:
    rows = [(table.path, _under_its_name(row)) for table in tables for row in table.rows]
    engines = _spellings(evidence.engines, (row.engine for _, row in rows))
    metrics = _spellings(evidence.metrics, (row.metric for _, row in rows))
    evidence.engines += [name for name in engines.values() if name not in evidence.engines]
    for table in tables:
        evidence.tables.append(printable(table.path.name))
        evidence.warnings += table.warnings

    # A run that comes both as a folder and in an exported table counts once.
    from_runs = {(*key, s.boot) for key, samples in evidence.samples.items() for s in samples}
    by_metric: dict[str, list[tuple[Path, Row]]] = {}
    for path, row in rows:
        by_metric.setdefault(metrics[row.metric.casefold()], []).append((path, row))
    iterations: Counter[tuple[str, str, str]] = Counter()
    for name, own_rows in by_metric.items():
        undirected = name not in evidence.metrics and not any(row.better for _, row in own_rows)
        metric = evidence.metrics.setdefault(name, _described(name, [row for _, row in own_rows]))
        evidence.warnings += table_doubts.assumed_direction(metric) if undirected else ()
        several_units = len({row.unit.lower() for _, row in own_rows} - {""}) > 1
        for path, row in own_rows:
            engine = engines[row.engine.casefold()]
            value = _in_unit_of(metric, row, several_units, path)
            if (engine, name, row.boot) in from_runs:
                continue
            key = (engine, name, _boot(row.boot))
            iterations[key] += 1
            sample = Sample(key[2], iterations[key], value, emulated=row.cpu == "emulated")
            if row.note.startswith(table_doubts.SETTINGS):
                sample = sample._replace(note=row.note)
            evidence.add(engine, name, sample if value is not None else _left_out(sample, row))
    evidence.warnings += table_doubts.unlike_tests(evidence)


def _under_its_name(row: Row) -> Row:
    name = catalogue.current_name(row.metric)
    return row if name == row.metric else row._replace(metric=name)


def _spellings(settled: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """For each name in any case: the runs' spelling, else the lower-case one, else the first."""
    chosen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if name.casefold() not in chosen or name.islower():
            chosen[name.casefold()] = name
    return chosen | {name.casefold(): name for name in settled}


def _boot(name: str) -> str:
    # Spreadsheets and data frames turn 1 into 1.0.
    return name.casefold().removesuffix(".0").removesuffix(",0")


def _described(name: str, rows: list[Row]) -> Metric:
    steps = (table_numbers.readings(cell)[0].values() for cell in {row.resolution for row in rows})
    return Metric(
        name,
        unit=next((row.unit for row in rows if row.unit), ""),
        better=next((row.better for row in rows if row.better), "lower"),
        kind=next((row.kind.lower() for row in rows if row.kind), ""),
        resolution=max((min(step) for step in steps if step), default=None),
    )


def _in_unit_of(metric: Metric, row: Row, several_units: bool, path: Path) -> float | None:
    if row.better not in ("", metric.better):
        cause = f"{row.better} is better for {metric.name} here, but {metric.better} elsewhere"
        raise InputError(cause, "Give each metric one direction.", path, row.line)
    if row.value is None:
        return None
    if not row.unit and several_units:
        cause = f"the row has no unit, and {metric.name} comes in several"
        raise InputError(cause, "Fill in the unit.", path, row.line)
    scale = units.factor(row.unit or metric.unit, metric.unit)
    if scale is None:
        cause = f"{metric.name} is in {row.unit} here, which does not convert to {metric.unit}"
        raise InputError(cause, "Use one unit, or another name for this metric.", path, row.line)
    return row.value * scale


def _left_out(sample: Sample, row: Row) -> Sample:
    sample = sample._replace(compare_with=row.compare_with)
    word, _, reason = row.note.partition(": ")
    if word in _LEFT_OUT:
        return sample._replace(status=_LEFT_OUT[word], note=reason)
    return sample._replace(status="missing", note=row.note or "the table has no value")
