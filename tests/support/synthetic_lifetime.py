"""Synthetic updates, power cuts and writes a day. Nothing here was measured."""

from support.synthetic import measurement, write_run

from ctbench.formats.measuring import phases, setup
from ctbench.formats.suites import storage, update

# MiB on the wire for one library, by each means; an update writes three times the plain one's.
WIRE = {
    "baseline": {"plain": 14, "delta": 0.5},
    "docker": {"plain": 10},
    "balena": {"plain": 10, "delta": 0.25},
    "lxc": {"plain": 14, "delta": 0.5},
}
DAILY = {"baseline": 300, "docker": 4000, "balena": 600, "lxc": 300}
MEMORY = {"baseline": 60, "docker": 300, "balena": 150, "lxc": 65}
_SIZES = {"line": 0.01, "library": 1, "rebuild": 1.4, "release": 2}


def write_engine(root, engine, *, boots=3, changes=("line", "library"), cuts=(), **options):
    """A set-up run, `boots` that measure, and a run for each outcome in `cuts`."""
    intake = measurement("setup", 1, setup.WRITTEN.of(100))
    write_run(root, engine, 1, [intake], role="setup", **options)
    for boot in range(boots):
        write_run(root, engine, 2 + boot, _boot(engine, boot, boots, changes), **options)
    if cuts:  # The first has no cut to judge, and only the last comes to an end.
        write_run(root, engine, 100, [], role="cut", end=None, **options)
    for number, outcome in enumerate(cuts, start=1):
        end = "done" if number == len(cuts) else None
        write_run(
            root, engine, 100 + number, [cut(number, outcome)], role="cut", end=end, **options
        )
    return root


def cut(number, outcome, **more):
    moment = {"phase": "after" if number % 2 else "during", "seconds": 1.5 * number}
    detail = {"detail": "a file differs"} if outcome not in ("old", "new") else {}
    found = {**moment, "change": "library", "means": "plain", "outcome": outcome, **detail, **more}
    return measurement("cuts", number, {}, cut=found)


def _boot(engine, boot, boots, changes):
    noise = (boot - (boots - 1) / 2) * (1 if boot % 2 else -1) / 10
    figures = {
        phases.DAILY.name: DAILY[engine] + noise,
        phases.WITH_CODE.name: MEMORY[engine] + noise,
        phases.CORRECTED.name: MEMORY[engine] - 20 + noise,
        phases.START_WRITTEN.name: 1536,
        phases.STOP_WRITTEN.name: 512,
    }
    busy, updating = {}, {}
    for metric in phases.WITH_APPLICATION:
        if metric.name in figures:
            busy |= metric.at(phase="workload").of(figures[metric.name])
    for change in changes:
        for means, wire in WIRE[engine].items():
            amounts = (wire * _SIZES[change], 3 * WIRE[engine]["plain"], 50, 2, 12, 900, 1.5)
            for metric, amount in zip(update.FIGURES, amounts, strict=True):
                updating |= metric.at(change=change, means=means).of(amount)
    stored = storage.SYSTEM.of(200) | storage.TOTAL.of(250)
    records = [measurement("workload", 1, busy), measurement("storage", 1, stored)]
    facts = {update.LIBRARY_FACT: update.RECOMPILED}
    return records + [measurement("update", 1, updating, facts=facts)] * bool(changes)
