"""Keeps apart the figures of two different `library` changes, which have the same names.

An earlier agent only added bytes at the library's end, so its deltas are far smaller.
"""

from collections.abc import Iterable, Iterator

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run
from ctbench.formats.results import Measurement
from ctbench.formats.suites import update

_PREFIX = f"{update.NAME}.library."
_OTHER = "these runs changed the library in another way; measure them again with one ctbench"
_BEST_CASE = "The library change of these runs only added 64 KiB to a file: a delta's best case"


def keep_alike(runs: list[Run], later: Iterable[Run] = ()) -> list[Notice]:
    """Takes from `runs` the figures that are unlike those of the `later` runs, or of the newest."""
    own = [*_records(runs)]
    is_recompiled = any(map(_is_recompiled, [*_records(later)] or own))
    unlike = [record for record in own if _is_recompiled(record) != is_recompiled]
    for record in unlike:
        for name, one in record["values"].items():
            if name.startswith(_PREFIX):
                one.pop("value", None)
                one["missing"] = _OTHER
    if unlike:
        return [Notice(f"The figures of the library change are left out: {_OTHER}")]
    delta = update.WIRE.at(change="library", means="delta").name
    if not is_recompiled and any("value" in one["values"].get(delta, {}) for one in own):
        return [Notice(_BEST_CASE, remedy="Measure them again for a typical one.")]
    return []


def _records(runs: Iterable[Run]) -> Iterator[Measurement]:
    every = (record for run in runs for record in run.measurements)
    return (one for one in every if any(name.startswith(_PREFIX) for name in one["values"]))


def _is_recompiled(record: Measurement) -> bool:
    return record.get("facts", {}).get(update.LIBRARY_FACT) == update.RECOMPILED
