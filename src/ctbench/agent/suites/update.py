"""What it costs to go from one release of the application to the next."""

import shutil
import time

from ctbench.agent.bench import Bench
from ctbench.agent.calibration import known_load
from ctbench.agent.services import peers
from ctbench.agent.services.payload import Payload
from ctbench.agent.updates import changes, choice, launch, meter, server
from ctbench.agent.updates.launch import launched
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import OLD, Release
from ctbench.formats import cuts
from ctbench.formats.measuring.metrics import Values
from ctbench.formats.results import KnownLoad, Reading
from ctbench.formats.suites import update

_NO_PARTITION = "the root is not on a block device"


def measure(bench: Bench) -> Reading:
    plan, engine = bench.plan, bench.engine
    if reason := choice.refusal(plan, engine.spec):
        return {"values": _lacking(bench, "plain", reason), "unmet": [f"no update: {reason}"]}
    reading = Reading(values={}, doses=[], facts={}, raw={})
    if plan[cuts.COUNT] and (reason := choice.why_no_cuts(plan, engine.spec)):
        reading["unmet"] = [f"no power cuts: {reason}"]
    updaters = [engine.updater(kind) for kind in choice.kinds(plan, engine.spec)]
    payload = Payload(engine, bench.commands, plan)
    shutil.rmtree(server.WORK, ignore_errors=True)
    make = choice.maker(plan, payload.archive)

    payload.disown()  # Should this fail, the next boot sets up anew.
    vacated = updaters[0].vacate()
    for updater in updaters:
        reading["facts"][f"update, {updater.kind}"] = engine.spec.update_methods[updater.kind]
        if updater.program and not shutil.which(updater.program):
            reading["values"] |= _lacking(
                bench, updater.kind, f"{updater.program} is not installed"
            )
            continue
        bench.say(f"update, {updater.kind}: a known load and the old release")
        old = make(OLD)
        with server.serving(bench.commands):
            reading["doses"].append(_calibrate(updater, engine.spec.update_methods[updater.kind]))
            updater.publish(old)
            updater.install(old)
        for change in update.changes(plan):
            bench.say(f"update, {updater.kind}: {change}")
            new = make(change)
            with server.serving(bench.commands):
                updater.publish(new, old)
                updater.offer(new)
            found, counts = _update(bench, updater, old, new)
            reading["values"] |= _values(found, change, updater.kind)
            reading["raw"][f"{change}.{updater.kind}"] = counts
            with server.serving(bench.commands):
                updater.go_back(old, new)
            updater.withdraw(new)
        updater.forget(old)
    shutil.rmtree(server.WORK)
    if vacated:
        payload.take_in(loads=False)
    payload.commit()
    return reading


def _update(
    bench: Bench, updater: UpdateMethod, old: Release, new: Release
) -> tuple[dict[str, float], dict[str, int]]:
    """Its figures, and the bytes by the server's count and by the interface's."""
    launch.fill_volumes(bench, new)
    # A daemon that has just made a delta holds spare memory, in which the update's would hide.
    bench.engine.restart()
    after = None
    try:
        with launched(bench, old) as before:
            launch.prove(before, old, new, updater.keeps_times)
            with meter.costs(bench) as found:
                carried = -meter.loopback_bytes()
                updater.fetch(new)
                stopping = time.monotonic()
                before.stop()
                served, carried = server.bytes_served(), carried + meter.loopback_bytes()
                stopped = before.last_work_s() or stopping
                updater.switch(new)
                after = launch.placed(bench, new)
                ready_s = launch.start(after)
                updater.tidy(new)
        found |= {update.WIRE.name: served / 2**20, update.GAP.name: ready_s - stopped}
        if loads := after.load_options():  # A load need not outlive its server, so it begins anew.
            with peers.serving(bench.commands, *loads):
                found[update.GAP.name] += after.await_work() - peers.count("peers_ready").first_s
        launch.prove(after, new, old, updater.keeps_times)
    finally:
        if after:
            after.stop()
    return found, {"server_bytes": served, "loopback_bytes": carried}


def _calibrate(updater: UpdateMethod, title: str) -> KnownLoad:
    empty, full = (
        changes.random_image("empty", 0),
        changes.random_image("full", changes.KNOWN_LOAD_MIB),
    )
    updater.publish(empty)
    updater.install(empty)
    updater.publish(full, empty)
    before = server.bytes_served()
    updater.install(full)
    read = (server.bytes_served() - before) / 2**20
    updater.go_back(empty, full)
    updater.forget(empty)
    name = f"an update by {title.partition(',')[0]}"
    return known_load(
        name, "storage", "MiB", changes.KNOWN_LOAD_MIB, read, 0.03 * changes.KNOWN_LOAD_MIB
    )


def _values(found: dict[str, float], change: str, kind: str) -> Values:
    values: Values = {}
    for figure in update.FIGURES:
        named = figure.at(change=change, means=kind)
        amount = found.get(figure.name)
        values |= named.lacking(_NO_PARTITION) if amount is None else named.of(amount)
    return values


def _lacking(bench: Bench, kind: str, reason: str) -> Values:
    named = (update.WIRE.at(change=change, means=kind) for change in update.changes(bench.plan))
    return {figure.name: figure.measure.lacking(reason) for figure in named}
