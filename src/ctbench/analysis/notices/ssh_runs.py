"""What is said of runs on somebody's own system, where other things ran too."""

from collections import Counter

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import Doubt, NoVerdict
from ctbench.analysis.model.runs import Run
from ctbench.formats.results import Measurement
from ctbench.hostutil.text import counted, listed, printable

_BUSY_CORES = 0.25
_SLOWED_KINDS = ("cpu", "time", "rate", "power")
# These also work for the engine and the workloads, so their time is part of what is measured.
_SHARED_UNITS = ("dbus", "systemd-")


def doubt(run: Run) -> Doubt | None:
    """Why nothing that it measured gets a verdict, if so."""
    is_shared = run.first and "visit" in run.first and not run.first["visit"]["rebooted"]
    return Doubt(NoVerdict.NO_REBOOT, "the engines shared one boot") if is_shared else None


def other_load(record: Measurement, kind: str) -> Doubt | None:
    """Whether the owner's own programs were too busy for a value of this kind to be judged."""
    others = record.get("others")
    if not others or others["seconds"] <= 0 or kind not in _SLOWED_KINDS:
        return None
    spent = {unit: s for unit, s in others["cpu_s"].items() if not unit.startswith(_SHARED_UNITS)}
    cores = sum(spent.values()) / others["seconds"]
    if cores <= _BUSY_CORES:
        return None
    busiest = printable(max(spent, key=spent.__getitem__))
    detail = f"other units used {100 * cores:.0f} % of a core, and {busiest} the most"
    return Doubt(NoVerdict.OTHER_LOAD, detail)


def caveats(runs: list[Run]) -> list[Notice]:
    remote_runs = [run for run in runs if run.first and "visit" in run.first and not run.is_setup]
    seen = [one["others"] for run in remote_runs for one in run.measurements if "others" in one]
    if not remote_runs:
        return []
    found = ["The device ran its own system, and not a ctbench image"]
    if any(map(doubt, remote_runs)):
        found.append("There was no reboot between the engines, so there are ranges but no verdicts")
    spent: Counter[str] = Counter()
    for one in seen:
        spent.update(one["cpu_s"])
    if spent and (seconds := sum(one["seconds"] for one in seen)) > 0:
        shares = (f"{printable(n)} ({100 * s / seconds:.1f} %)" for n, s in spent.most_common(3))
        ran = counted(len(spent), "other unit")
        found.append(f"{ran} ran, and the busiest, in % of a core, were {listed(shares)}")
    if timers := sorted({printable(name) for one in seen for name in one["timers"]}):
        found.append(f"These timers fired during measurements: {listed(timers)}")
    if watched := sum(one["logged_in"] for one in seen):
        found.append(f"Somebody was logged in during {watched} of {len(seen)} measurements")
    return [Notice(what) for what in found]
