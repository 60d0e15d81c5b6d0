"""What the runs' known doses say of their figures."""

from collections.abc import Iterable

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import Doubt, NoVerdict
from ctbench.analysis.model.runs import Run
from ctbench.formats.results import Dose, holds
from ctbench.formats.suites.calibration import misreading
from ctbench.hostutil.text import listed, printable

_WORDS = {"cpu": "CPU", "time": "times", "rate": "counts of work"}
# A cost for each message is no better than the count of messages.
_ALSO_SPOILS = {"rate": ("cpu", "power")}


def doubts(runs: Iterable[Run]) -> dict[tuple[str, str], Doubt]:
    """Why a kind of metric gets no verdict under an engine."""
    return {
        (engine, kind): Doubt(NoVerdict.MISCALIBRATED, printable(misreading(dose)))
        for engine, dose in _doses(runs)
        if not holds(dose)
        for kind in (dose["kind"], *_ALSO_SPOILS.get(dose["kind"], ()))
    }


def notices(runs: list[Run]) -> list[Notice]:
    misread = {(e, dose["name"]): dose for e, dose in _doses(runs) if not holds(dose)}
    return [
        Notice.of(
            engine,
            f"calibration failed for {_worded(dose)} ({printable(misreading(dose))}), "
            "so there is no verdict on that",
        )
        for (engine, _), dose in misread.items()
    ]


def caveats(runs: list[Run]) -> list[Notice]:
    """One; none for runs that have no doses."""
    doses = _doses(runs)
    failed = dict.fromkeys((_worded(dose), engine) for engine, dose in doses if not holds(dose))
    kinds = dict.fromkeys(_worded(dose) for _, dose in doses)
    given = {(_worded(dose), engine) for engine, dose in doses}
    engines = dict.fromkeys(run.engine for run in runs if not run.is_setup)
    lacking = [e for e in engines if any((kind, e) not in given for kind in kinds)]
    parts = [f"Calibrated against known doses: {listed(kinds, len(kinds))}"]
    if failed:
        parts.append(f"failed: {listed(f'{kind} under {engine}' for kind, engine in failed)}")
    if lacking:
        parts.append(f"not all of these under {listed(lacking)}")
    return [Notice("; ".join(parts))] if doses else []


def _doses(runs: Iterable[Run]) -> list[tuple[str, Dose]]:
    records = ((run.engine, record) for run in runs for record in run.measurements)
    return [(engine, dose) for engine, record in records for dose in record.get("doses", ())]


def _worded(dose: Dose) -> str:
    return _WORDS.get(dose["kind"], printable(dose["kind"]))
