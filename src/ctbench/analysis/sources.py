"""Reads every PATH, whatever it is, into one body of evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np

from ctbench.analysis import likeness
from ctbench.analysis.evidence import Evidence
from ctbench.analysis.run_samples import add_runs
from ctbench.analysis.runs import Run, load_run, run_folders
from ctbench.analysis.table import Spelling, Table, read_table
from ctbench.analysis.table_samples import add_tables
from ctbench.analysis.text import listed, printable
from ctbench.analysis.troubles import run_warnings
from ctbench.cards.source import is_image, results_folder
from ctbench.formats.errors import InputError
from ctbench.formats.results import RECORDS_FILE

ENGINE_LIMIT = 64
METRIC_LIMIT = 2000


@dataclass(frozen=True)
class Reading:
    """The user's say in how the paths are read."""

    allow_unlike: bool = False
    only_plan: str | None = None
    spelling: Spelling = field(default_factory=Spelling)


def load(paths: Sequence[Path], reading: Reading | None = None) -> Evidence:
    reading = reading or Reading()
    evidence = Evidence()
    found: list[Run] = []
    tables: list[Table] = []
    for path in paths:
        if path.name == RECORDS_FILE:
            found += _runs_at(path.parent)
        elif path.is_dir() or is_image(path):
            found += _runs_at(path)
        elif (table := read_table(path, reading.spelling)).rows in (t.rows for t in tables):
            evidence.warnings.append(f"{printable(path)} repeats another table, and counts once.")
        else:
            tables.append(table)

    runs = _once_each(found)
    if reading.only_plan:
        runs, set_aside = likeness.of_one_plan(runs, reading.only_plan)
        evidence.warnings += set_aside
    evidence.warnings += likeness.require_alike(runs, reading.allow_unlike)
    evidence.warnings += run_warnings(runs)
    _check_size(tables)
    add_runs(evidence, runs)
    add_tables(evidence, tables)
    if runs and tables:
        names = listed(evidence.tables)
        evidence.warnings.append(f"Nothing shows that {names} was measured as the runs were.")
    return evidence


def load_earlier(paths: Sequence[Path], reading: Reading, current: Evidence) -> Evidence | None:
    """An earlier release's results. What a reader must know of them joins `current`'s warnings."""
    if not paths:
        return None
    earlier = load(paths, reading)
    both = earlier.runs + current.runs
    # A release may bring another payload or kernel; it may not be measured in another way.
    unlike = likeness.require_alike(both, reading.allow_unlike, ("plan", "board", "cpu"), False)
    changed = likeness.differences(both, ("payload", "kernel")).values()
    current.warnings += [f"Earlier results: {warning}" for warning in earlier.warnings] + unlike
    current.warnings += [f"The releases differ in {line}." for line in changed]
    return earlier


def _runs_at(path: Path) -> Iterator[Run]:
    if path.is_dir() and (folders := run_folders(path)):
        yield from (_slimmed(load_run(folder)) for folder in folders)
        return
    with results_folder(path) as results:
        if not (folders := run_folders(results)):
            remedy = "Give a results folder, a card that has been booted, or a samples table."
            raise InputError("there are no runs here", remedy, path)
        yield from (_slimmed(load_run(folder)) for folder in folders)


def _slimmed(run: Run) -> Run:
    """Nine tenths of a run are its series and raw readings; as Python objects they add up."""
    for record in run.measurements:
        record.pop("raw", None)
        columns = record.get("series", {}).items()
        record["series"] = {name: cast(Any, np.array(one, np.float32)) for name, one in columns}
    return run


def _once_each(runs: list[Run]) -> list[Run]:
    """Of two copies of a run, the fuller one: it was collected later, or has power attached."""
    kept: dict[tuple[str, object], Run] = {}
    for run in sorted(runs, key=lambda run: (len(run.records), len(run.power_records))):
        kept[run.engine, (run.counter, run.header.get("boot_id", run.name))] = run
    named = {run.label for run in kept.values() if run.header}
    unique = (run for run in kept.values() if run.header or run.label not in named)
    return sorted(unique, key=lambda run: (run.engine, run.counter, run.name))


def _check_size(tables: list[Table]) -> None:
    for column, limit in (("engine", ENGINE_LIMIT), ("metric", METRIC_LIMIT)):
        names: set[str] = set()
        for table in tables:
            names.update(getattr(row, column).casefold() for row in table.rows)
            if len(names) > limit:
                cause = f"there are {len(names)} {column}s, and the limit is {limit}"
                raise InputError(cause, f"Check that the {column} column holds names.", table.path)
