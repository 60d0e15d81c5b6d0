"""Completes the writes a day, where the agent knew too little. See docs/guides/wear.md."""

from collections.abc import Iterable

from ctbench.analysis.model.runs import Run
from ctbench.formats.measuring import phases, wear
from ctbench.formats.results import Measurement


def complete(runs: Iterable[Run]) -> None:
    windows: dict[tuple[str, str], list[Measurement]] = {}
    for run in runs:
        for record in filter(_seconds, run.measurements):
            _derive(run, record)
            windows.setdefault((run.engine, record["suite"]), []).append(record)
    for (_, phase), records in windows.items():
        _count_silence(records, phase)


def _derive(run: Run, record: Measurement) -> None:
    """An earlier agent gave only the window's own writes."""
    phase = record["suite"]
    written, daily = phases.WRITTEN.at(phase=phase), phases.DAILY.at(phase=phase)
    values = record["values"]
    kib = values.get(written.name)
    if kib and "value" in kib and kib["unit"] == written.measure.unit and daily.name not in values:
        values |= wear.per_day(daily, kib["value"], _seconds(record))
        run.derived.add(daily.name)


def _count_silence(records: list[Measurement], phase: str) -> None:
    """Where some windows caught a rare write, those alone would make it look like the rule."""
    daily = phases.DAILY.at(phase=phase)
    stated = [(one, one["values"][daily.name]) for one in records if daily.name in one["values"]]
    if any("value" in value for _, value in stated):
        for record, value in stated:
            if wear.NOTHING_WRITTEN in value.get("missing", ""):
                record["values"] |= daily.of(wear.mib_a_day(0, _seconds(record)))


def _seconds(record: Measurement) -> float:
    window = record.get("window_s", [])
    return max(0, window[1] - window[0]) if len(window) == 2 else 0
