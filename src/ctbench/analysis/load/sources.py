"""Reads every PATH, whatever it is, into one body of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np

from ctbench.analysis.budget import cuts
from ctbench.analysis.compare import releases
from ctbench.analysis.load import copies, library_change
from ctbench.analysis.load.defects import add_defects
from ctbench.analysis.load.options import ReadOptions
from ctbench.analysis.load.run_samples import add_runs
from ctbench.analysis.load.table_samples import add_tables
from ctbench.analysis.model import configuration
from ctbench.analysis.model.evidence import BASELINE_NAMES, Defect, Evidence
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run, load_run
from ctbench.analysis.notices import comparability
from ctbench.analysis.notices.run_warnings import run_notices
from ctbench.analysis.tables import configurations
from ctbench.analysis.tables.reader import SamplesTable, read_table
from ctbench.cards import layout
from ctbench.cards.image import is_image
from ctbench.cards.source import card_folder
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.formats.results import RECORDS_FILE
from ctbench.hostutil.text import listed, printable

ENGINE_LIMIT = 64
METRIC_LIMIT = 2000


@dataclass
class _Found:
    runs: list[Run] = field(default_factory=list)
    tables: list[SamplesTable] = field(default_factory=list)
    lost: dict[str, str] = field(default_factory=dict)  # Engines without a run, and their trace.
    packed: list[Path] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def load(paths: Sequence[Path], options: ReadOptions | None = None) -> Evidence:
    options = options or ReadOptions()
    return _evidence(paths, [_read(path, options) for path in paths], options)


def load_earlier(paths: Sequence[Path], options: ReadOptions, current: Evidence) -> Evidence | None:
    """The last of the earlier releases. `current` gets them all, and what must be said of them."""
    groups: list[tuple[list[Path], list[_Found]]] = []
    measured: set[tuple[str, str]] = set()
    for path in dict.fromkeys(paths):
        found = _read(path, options)
        own = _subjects(path, found)
        # Paths that complete each other, such as a card for each engine, are one release.
        if not groups or own & measured:
            groups.append(([], []))
            measured = set()
        measured |= own
        groups[-1][0].append(path)
        groups[-1][1].append(found)
    for group in groups:
        earlier = _evidence(*group, options, current.runs)
        releases.add_earlier(current, earlier, options.waived)
    return current.earlier[-1] if groups else None


def _subjects(path: Path, found: _Found) -> set[tuple[str, str]]:
    if path.name == RECORDS_FILE or (path / RECORDS_FILE).is_file():
        return set()  # One boot is no release.
    rows = (row for table in found.tables for row in table.rows)
    records = ((run, record) for run in found.runs for record in run.measurements)
    return {(row.engine.casefold(), row.metric.casefold()) for row in rows} | {
        (run.engine.casefold(), name) for run, record in records for name in record["values"]
    }


def _evidence(
    paths: Sequence[Path], parts: list[_Found], options: ReadOptions, later: Sequence[Run] = ()
) -> Evidence:
    """`later` are the runs that these will be set against."""
    evidence = Evidence(name=listed(map(printable, paths), 2))
    runs = copies.each_run_once([run for part in parts for run in part.runs])
    for run in runs:
        if not run.first and not run.is_setup:
            _drop_figures(run)
    every_engine = {run.engine: None for run in runs}
    if options.only_plan:
        runs, set_aside = comparability.of_one_plan(runs, options.only_plan)
        evidence.notices += set_aside
    lost = {
        engine: "none of its runs was made with this plan"
        for engine in every_engine
        if all(run.engine != engine for run in runs)
    }
    tables = [table for part in parts for table in part.tables]
    _check_size(tables)
    tables = copies.each_row_once(tables)
    exported = configurations.stated_in(tables)
    stated = [*map(configuration.of_run, runs), *exported.values()]
    evidence.notices += comparability.require_alike(stated, options.waived)
    evidence.configurations = comparability.labelled(stated, BASELINE_NAMES)
    for one in evidence.configurations:
        if one.run:
            one.run.build = one.label
    runs.sort(key=lambda run: run.engine)
    evidence.notices += run_notices(runs)
    evidence.notices += [notice for part in parts for notice in part.notices]
    evidence.notices += library_change.keep_alike(runs, later)
    add_runs(evidence, runs)
    add_defects(evidence)
    evidence.notices += cuts.notices(evidence)
    exported = dict(zip(exported, evidence.configurations[len(runs) :], strict=True))
    add_tables(evidence, [configurations.named(table, exported) for table in tables])
    unstated = (one for one in tables if not configurations.is_stated(one, exported))
    if stated and (names := listed(printable(one.path.name) for one in unstated)):
        evidence.notices.append(Notice(f"Nothing shows that {names} was measured as the runs were"))

    present = {engine.casefold() for engine in (*evidence.engines, *every_engine)}
    lost |= {
        e: why for part in parts for e, why in part.lost.items() if e.casefold() not in present
    }
    for engine, why in lost.items():
        evidence.add_defect(engine, Defect("missing", why))
        evidence.notices.append(Notice.of(engine, why))
    given = {path.resolve() for path in paths}
    if unread := [
        printable(file)
        for part in parts
        for file in part.packed
        if file not in given and file.name.partition(".")[0].casefold() not in present
    ]:
        remedy = "To use one, unpack it or give it as a PATH."
        evidence.notices.append(Notice(f"Not opened: {listed(unread, 3)}", remedy=remedy))
    return evidence


def _read(path: Path, options: ReadOptions) -> _Found:
    if path.name == RECORDS_FILE:
        return _Found([_slimmed(load_run(path.parent.resolve()))])
    if path.is_dir():
        return _read_folder(path.resolve(), path)
    if not is_image(path):
        return _Found(tables=[read_table(path, options.text_format)])
    with card_folder(path) as folder:
        return _read_folder(folder or path, path)


def _read_folder(folder: Path, shown_as: Path) -> _Found:
    there = layout.of(folder) if folder.is_dir() else layout.Layout()
    news = {each: layout.card_warnings(each) for each in there.cards}
    idle = [each for each in news if not any(run.is_relative_to(each) for run in there.runs)]
    if not there.runs or idle:
        remedy = "Give a results folder, a card that has been booted, or a samples table."
        place = idle[0] if there.runs else shown_as
        raise InputError("there are no runs here", remedy, place)
    found = _Found([_slimmed(load_run(run)) for run in there.runs], packed=there.packed)
    found.notices = [
        Notice(printable(f"{shown_as}: {one}")) for own in news.values() for one in own
    ]
    found.lost = {printable(bare.name): "its folder holds no run" for bare in there.bare_engines}
    for log in there.consoles:
        if not _is_accounted_for(log, found.runs):
            name = printable(log.name.removesuffix(layout.CONSOLE_SUFFIX))
            found.lost[name] = f"its guest left no run; see {printable(log.name)}"
    return found


def _is_accounted_for(console: Path, runs: list[Run]) -> bool:
    """A guest's name need not be an engine's: its card may hold several."""
    with console.open("rb") as log:
        labels = [run.label.encode() for run in runs] + [card.LAST_LINE_DONE.encode()]
        return any(label in line for line in log if b"ctbench" in line for label in labels)


def _slimmed(run: Run) -> Run:
    """Nine tenths of a run are its series and raw readings; as Python objects they add up."""
    for record in run.measurements:
        record.pop("raw", None)
        columns = record.get("series", {}).items()
        record["series"] = {name: cast(Any, np.array(one, np.float32)) for name, one in columns}
    return run


def _drop_figures(run: Run) -> None:
    """Only its first record shows that a run is like the others. Its failures still count."""
    run.power_records = []
    for record in run.measurements:
        record["values"], record["series"], record["samples"] = {}, {}, {}


def _check_size(tables: list[SamplesTable]) -> None:
    for column, limit in (("engine", ENGINE_LIMIT), ("metric", METRIC_LIMIT)):
        names: set[str] = set()
        for table in tables:
            names.update(getattr(row, column).casefold() for row in table.rows)
            if len(names) > limit:
                cause = f"there are {len(names)} {column}s, and the limit is {limit}"
                raise InputError(cause, f"Check that the {column} column holds names.", table.path)
