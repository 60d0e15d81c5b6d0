"""What is said of runs on somebody's own system, where other things ran too."""

from collections import Counter

from ctbench.analysis.no_verdict import Doubt, NoVerdict
from ctbench.analysis.runs import Run
from ctbench.analysis.text import counted, listed, printable


def doubt(run: Run) -> Doubt | None:
    """Why nothing that it measured gets a verdict, if so."""
    is_shared = run.first and "visit" in run.first and not run.first["visit"]["rebooted"]
    return Doubt(NoVerdict.NO_REBOOT, "the engines shared one boot") if is_shared else None


def caveats(runs: list[Run]) -> list[str]:
    visits = [run for run in runs if "visit" in run.header and not run.is_setup]
    seen = [one["others"] for run in visits for one in run.measurements if "others" in one]
    if not visits:
        return []
    found = ["This was its owner's system, not a ctbench image."]
    if any(map(doubt, visits)):
        found.append("With no reboot between the engines, there are ranges and no verdicts.")
    spent: Counter[str] = Counter()
    for one in seen:
        spent.update(one["cpu_s"])
    if spent and (seconds := sum(one["seconds"] for one in seen)) > 0:
        shares = (f"{printable(n)} ({100 * s / seconds:.1f} %)" for n, s in spent.most_common(3))
        ran = counted(len(spent), "other unit")
        found.append(f"{ran} ran; by their share of one core, the busiest were {listed(shares)}.")
    if timers := sorted({printable(name) for one in seen for name in one["timers"]}):
        found.append(f"These timers fired during measurements: {listed(timers)}.")
    if watched := sum(one["logged_in"] for one in seen):
        found.append(f"Somebody was logged in during {watched} of {len(seen)} measurements.")
    return found
