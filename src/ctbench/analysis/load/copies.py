"""What is given twice counts once."""

from collections import Counter

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run
from ctbench.analysis.tables.reader import Row, SamplesTable
from ctbench.hostutil import units
from ctbench.hostutil.text import listed, printable

_Readings = Counter[tuple[str, str, str]]


def each_run_once(runs: list[Run]) -> list[Run]:
    """Of two copies of a run, the fuller one: it was collected later, or has power attached."""
    kept: dict[tuple[str, object], Run] = {}
    for run in sorted(runs, key=lambda run: (len(run.records), len(run.power_records))):
        key = run.engine, (run.counter, run.first["boot_id"] if run.first else run.name)
        if other := kept.get(key):
            run.differing_copy = other.folder if _differ(other, run) else other.differing_copy
        kept[key] = run
    named = {run.original for run in kept.values() if run.first}
    unique = (run for run in kept.values() if run.first or run.original not in named)
    return sorted(unique, key=lambda run: (run.engine, run.counter, run.name))


def _differ(shorter: Run, fuller: Run) -> bool:
    ours, theirs = _statements(shorter), _statements(fuller)
    # Either may have had a meter's values attached, and the other not.
    if not fuller.power_records:
        ours = {
            key: said for key, said in ours.items() if key in theirs or not shorter.power_records
        }
    return any(key not in theirs or theirs[key] != said for key, said in ours.items())


def _statements(run: Run) -> dict[object, object]:
    said: dict[object, object] = {"identity": run.identity} if run.first else {}
    said |= {"status": run.status} if run.status != "interrupted" else {}
    for record in run.measurements:
        step = record["suite"], record["iteration"]
        said[step] = record.get("failure"), record.get("throttled")
        said |= {(*step, name): repr(one.get("value")) for name, one in record["values"].items()}
    return said


def each_row_once(tables: list[SamplesTable]) -> list[SamplesTable]:
    """Without the rows that another table has too, in whatever order, spelling or unit."""
    readings = [_by_engine(table) for table in tables] if len(tables) > 1 else [{}] * len(tables)
    kept: list[int] = []
    result: dict[int, SamplesTable] = {}
    for place in sorted(range(len(tables)), key=lambda place: -len(tables[place].rows)):
        table, own = tables[place], readings[place]
        repeated: set[str] = set()
        for other in (readings[earlier] for earlier in kept):
            within = {engine for engine in own if own[engine] <= other.get(engine, Counter())}
            # One engine's lone value may recur by chance; a whole table or a series does not.
            repeated |= {e for e in within if len(within) == len(own) or _is_series(own[e])}
        rows = [row for row in table.rows if row.engine.casefold() not in repeated]
        if repeated:
            part = f"'s {listed(sorted(repeated))}" if rows else ""
            what = f"{printable(table.path)} repeats another table{part}, and is counted once"
            table.notices.append(Notice(what))
        result[place] = table._replace(rows=rows)
        kept.append(place)
    return [result[place] for place in sorted(result)]


def _by_engine(table: SamplesTable) -> dict[str, _Readings]:
    found: dict[str, _Readings] = {}
    for row in table.rows:
        reading = row.metric.casefold(), row.boot_name, _amount(row)
        found.setdefault(row.engine.casefold(), Counter())[reading] += 1
    return found


def _amount(row: Row) -> str:
    return row.note if row.value is None else f"{row.value * units.size(row.unit):.10g}"


def _is_series(readings: _Readings) -> bool:
    values = Counter(metric for metric, _, _ in readings)
    return max(values.values()) > 1 or any(boot for _, boot, _ in readings)
