"""What the runs' known loads say of their figures."""

from collections.abc import Iterable

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import Doubt, NoVerdict
from ctbench.analysis.model.runs import Run
from ctbench.formats.results import KnownLoad, holds
from ctbench.formats.suites.calibration import misreading
from ctbench.hostutil.text import joined, listed, printable

_WORDS = {"cpu": "CPU", "time": "times", "rate": "counts of work"}
# A cost for each message is no better than the count of messages.
_ALSO_SPOILS = {"rate": ("cpu", "power")}


def doubts(runs: Iterable[Run]) -> dict[tuple[str, str], Doubt]:
    """Why a kind of metric gets no verdict under an engine."""
    return {
        (engine, kind): Doubt(NoVerdict.MISCALIBRATED, printable(misreading(load)))
        for engine, load in _known_loads(runs)
        if not holds(load)
        for kind in (load["kind"], *_ALSO_SPOILS.get(load["kind"], ()))
    }


def notices(runs: list[Run]) -> list[Notice]:
    misread = {(e, load["name"]): load for e, load in _known_loads(runs) if not holds(load)}
    return [
        Notice.of(
            engine,
            f"calibration failed for {_worded(load)} ({printable(misreading(load))}), "
            "so there is no verdict on that",
        )
        for (engine, _), load in misread.items()
    ]


def caveats(runs: list[Run]) -> list[Notice]:
    """None for runs that were not calibrated."""
    loads = _known_loads(runs)
    failed = dict.fromkeys((_worded(load), engine) for engine, load in loads if not holds(load))
    kinds = dict.fromkeys(_worded(load) for _, load in loads)
    given = {(_worded(load), engine) for engine, load in loads}
    engines = dict.fromkeys(run.engine for run in runs if not run.is_setup)
    lacking = [e for e in engines if any((kind, e) not in given for kind in kinds)]
    found = passed(runs)
    if failed:
        where = listed(f"{kind} under {engine}" for kind, engine in failed)
        found.append(Notice(f"Calibration failed for {where}"))
    if lacking:
        found.append(Notice(f"Not every figure was calibrated under {listed(lacking)}"))
    return found


def passed(runs: list[Run]) -> list[Notice]:
    """The one caveat that only reassures, if any known load was read correctly."""
    kinds = list(dict.fromkeys(_worded(load) for _, load in _known_loads(runs) if holds(load)))
    what = f"Known loads were used to calibrate {joined(kinds, len(kinds))}"
    return [Notice(what)] if kinds else []


def _known_loads(runs: Iterable[Run]) -> list[tuple[str, KnownLoad]]:
    records = ((run.engine, record) for run in runs for record in run.measurements)
    return [(engine, load) for engine, record in records for load in record.get("doses", ())]


def _worded(load: KnownLoad) -> str:
    return _WORDS.get(load["kind"], printable(load["kind"]))
