"""Turns tables' rows into samples: one spelling for each name, one unit for each metric."""

import re
from collections import Counter
from collections.abc import Iterable
from math import isclose
from pathlib import Path

from ctbench.analysis.load import direction
from ctbench.analysis.model import catalogue
from ctbench.analysis.model.evidence import (
    DIFFERS,
    EARLIER_AGENT,
    Defect,
    Evidence,
    Metric,
    Sample,
    Status,
)
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import Doubt
from ctbench.analysis.notices import plausibility
from ctbench.analysis.tables import tool_settings
from ctbench.analysis.tables.reader import ABOUT_ENGINE, Row, SamplesTable
from ctbench.formats.errors import InputError
from ctbench.hostutil import numbers, units
from ctbench.hostutil.text import printable, quoted

_LEFT_OUT: dict[str, Status] = {"failed": "failed", "throttled": "throttled", "missing": "missing"}


def add_tables(evidence: Evidence, tables: list[SamplesTable]) -> None:
    rows = [(table.path, _under_its_name(row)) for table in tables for row in table.rows]
    engines = _spellings(evidence.engines, (row.engine for _, row in rows))
    metrics = _spellings(evidence.metrics, (row.metric for _, row in rows))
    evidence.engines += [name for name in engines.values() if name not in evidence.engines]
    for table in tables:
        evidence.tables.append(printable(table.path.name))
        evidence.notices += table.notices

    # A run that comes both as a folder and in an exported table counts once.
    from_runs: dict[tuple[str, str, str], list[float | None]] = {}
    for pair, samples in evidence.samples.items():
        for sample in samples:
            from_runs.setdefault((*pair, sample.boot), []).append(sample.value)
    by_metric: dict[str, list[tuple[Path, Row]]] = {}
    for path, row in rows:
        word, _, difference = row.note.partition(": ")
        if row.metric.casefold() == ABOUT_ENGINE and word == DIFFERS and difference:
            evidence.add_difference(engines[row.engine.casefold()], difference)
        elif row.metric.casefold() == ABOUT_ENGINE:
            evidence.add_defect(engines[row.engine.casefold()], _defect(evidence, row))
        else:
            by_metric.setdefault(metrics[row.metric.casefold()], []).append((path, row))
    iterations: Counter[tuple[str, str, str]] = Counter()
    for name, own_rows in by_metric.items():
        if name not in evidence.metrics:
            evidence.metrics[name] = _described(name, own_rows)
        metric = evidence.metrics[name]
        stated: dict[tuple[Path, str], set[str]] = {}
        for path, row in own_rows:
            stated.setdefault((path, row.engine.casefold()), set()).update(filter(None, [row.unit]))
        for path, row in own_rows:
            engine = engines[row.engine.casefold()]
            value = _in_unit_of(metric, row, stated[path, row.engine.casefold()], path)
            key = (engine, name, row.boot_name)
            if in_run := from_runs.get((engine, name, row.boot)) or from_runs.get(key):
                if value is not None and not any(
                    isclose(value, v or 0, rel_tol=1e-3) for v in in_run
                ):
                    _note_conflict(evidence, engine, row, path)
                continue
            iterations[key] += 1
            sample = Sample(key[2], iterations[key], value, card=row.card).on(row.cpu)
            if row.note.startswith(tool_settings.SETTINGS):
                sample = sample._replace(note=row.note)
            sample = sample._replace(doubt=Doubt.from_note(row.note))
            sample = sample._replace(governor=row.governor, mhz=_mhz(row, path))
            evidence.add(engine, name, sample if value is not None else _left_out(sample, row))
    evidence.notices += plausibility.doubts(evidence)
    tool_settings.set_unlike_apart(evidence)


def _mhz(row: Row, path: Path) -> int | None:
    # Data frames write the whole numbers of a column with gaps as 1500.0, and sheets as 1,500.
    if whole := re.fullmatch(r"(\d{1,3}?)(?:[., ]?(\d{3}))?(?:[.,]0)?", row.mhz):
        return int("".join(whole.groups("")))
    if row.mhz:
        remedy = "Write a whole number of MHz, or leave the cell empty."
        raise InputError(f"ctbench_mhz is {quoted(row.mhz)}", remedy, path, row.line)
    return None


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


def _defect(evidence: Evidence, row: Row) -> Defect:
    word, _, reason = row.note.partition(": ")
    defect = Defect(
        "missing" if word == "missing" else "failed", reason or "the table does not say why"
    )
    if defect not in evidence.defects.get(row.engine, []):
        evidence.notices.append(Notice.of(row.engine, defect.reason))
    return defect


def _note_conflict(evidence: Evidence, engine: str, row: Row, path: Path) -> None:
    defect = Defect("missing", f"two copies of a run differ ({row.boot})")
    if defect not in evidence.defects.get(engine, []):
        evidence.add_defect(engine, defect)
        evidence.notices.append(
            Notice(
                f"Two copies of {engine}/{row.boot} differ: the run is used, and "
                f"{printable(path)}, line {row.line}, is not"
            )
        )


def _described(name: str, placed: list[tuple[Path, Row]]) -> Metric:
    rows = [row for _, row in placed]
    unit = next((row.unit for row in rows if row.unit), "")
    stated = next((row.better for row in rows if row.better), None)
    if not (better := stated or direction.assumed(name, unit)):
        raise InputError(
            f"nothing says whether higher or lower is better for {name}",
            "Add a column `better`, and write higher or lower in this metric's rows.",
            placed[0][0],
            rows[0].line,
        )
    steps = (numbers.readings(cell)[0].values() for cell in {row.resolution for row in rows})
    return Metric(
        name,
        unit=unit,
        better=better,
        kind=next((row.kind.lower() for row in rows if row.kind), ""),
        resolution=max((min(step) for step in steps if step), default=None),
    )


def _in_unit_of(metric: Metric, row: Row, stated: set[str], path: Path) -> float | None:
    """A blank unit is the one that this table states for the same engine, never another's."""
    if row.better not in ("", metric.better):
        cause = f"{row.better} is better for {metric.name} here, but {metric.better} elsewhere"
        raise InputError(cause, "Give each metric one direction.", path, row.line)
    if row.value is None:
        return None
    if not row.unit and metric.unit and len(stated) != 1:
        why = "comes in several" if stated else f"is in {metric.unit} elsewhere"
        cause = f"the row has no unit, and {metric.name} {why}"
        raise InputError(cause, "Fill in the unit.", path, row.line)
    scale = units.factor(row.unit or next(iter(stated), ""), metric.unit)
    if scale is None:
        cause = f"{metric.name} is in {row.unit} here, which does not convert to {metric.unit}"
        raise InputError(cause, "Use one unit, or another name for this metric.", path, row.line)
    if cause := plausibility.objection(metric, row.value * scale):
        remedy = "Leave the cell empty if nothing was measured. Give a difference without a unit."
        raise InputError(cause, remedy, path, row.line)
    return row.value * scale


def _left_out(sample: Sample, row: Row) -> Sample:
    sample = sample._replace(compare_with=row.compare_with)
    word, _, reason = row.note.partition(": ")
    if word in _LEFT_OUT:
        note = reason.removeprefix(EARLIER_AGENT)
        return sample._replace(status=_LEFT_OUT[word], note=note, of_earlier_agent=note != reason)
    return sample._replace(status="missing", note=row.note or "the table has no value")
