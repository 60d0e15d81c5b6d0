"""What it costs to go from one release of the application to the next."""

import shutil
import time
from functools import partial
from itertools import product

from ctbench.agent.bench import Bench
from ctbench.agent.calibration import known_load
from ctbench.agent.failures import StepFailed
from ctbench.agent.services.payload import Payload
from ctbench.agent.updates import changes, choice, integrity, launch, meter, server
from ctbench.agent.updates.fault_trials import FaultTrials, Undisturbed
from ctbench.agent.updates.integrity import Intact
from ctbench.agent.updates.launch import launched
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import OLD, Release
from ctbench.formats import cuts, faults
from ctbench.formats.apps import applications
from ctbench.formats.measuring.metrics import Values
from ctbench.formats.results import KnownLoad, Reading
from ctbench.formats.suites import update

_NO_PARTITION = "the root is not on a block device"


def measure(bench: Bench) -> Reading:
    plan, engine = bench.plan, bench.engine
    if reason := choice.refusal(plan, engine.spec):
        return {"values": _lacking(bench, "plain", reason), "unmet": [f"no update: {reason}"]}
    payload = Payload(engine, bench.commands, plan)
    shutil.rmtree(server.WORK, ignore_errors=True)
    suite = _Suite(bench, payload)

    payload.disown()  # Should this fail, the next boot sets up anew.
    reading = suite.measure()
    shutil.rmtree(server.WORK)
    if suite.has_removed_payload:
        payload.take_in(loads=False)
    payload.commit()
    return reading


class _Suite:
    def __init__(self, bench: Bench, payload: Payload) -> None:
        self._bench, self._plan, self._payload = bench, bench.plan, payload
        self._make = choice.maker(bench.plan, payload.archive)
        self._faults = choice.faults_to_cause(bench.plan)
        self._reading = Reading(values={}, doses=[], facts={}, raw={})
        self.has_removed_payload = False

    def measure(self) -> Reading:
        """Raises only if no update at all could be measured."""
        engine, errors = self._bench.engine, []
        self._note_the_plan()
        updaters = [engine.updater(kind) for kind in choice.kinds(self._plan, engine.spec)]
        self.has_removed_payload = updaters[0].vacate()
        for updater in updaters:
            title = engine.spec.update_methods[updater.kind]
            self._reading["facts"][f"update, {updater.kind}"] = title
            if updater.program and not shutil.which(updater.program):
                self._lack(updater, f"{updater.program} is not installed")
                continue
            try:
                self._measure_method(updater, title)
            except (StepFailed, OSError) as error:
                if isinstance(error, StepFailed) and error.kind == "deadline":
                    raise
                errors.append(error)
                failure = self._bench.describe(error, f"update, {updater.kind}")
                reason = "{kind}: {detail}".format_map(failure)
                self._lack(updater, f"it failed ({reason})")
                self._unmet(f"the update by {title.partition(',')[0]} failed ({reason})")
                self._wipe(updater)
        if errors and not self._reading["raw"]:
            raise errors[0]
        return self._reading

    def _note_the_plan(self) -> None:
        reason = choice.why_no_cuts(self._plan, self._bench.engine.spec)
        if reason and cuts.total(self._plan):
            self._unmet(f"no power cuts: {reason}")
        if len(self._faults) < len(self._plan[faults.WANTED]):
            self._unmet("the disk was not filled: this system is not ctbench's own")
        if not self._plan[applications.NEXT]:
            self._reading["facts"][update.LIBRARY_FACT] = update.RECOMPILED

    def _measure_method(self, updater: UpdateMethod, title: str) -> None:
        bench, reading, old = self._bench, self._reading, self._make(OLD)
        bench.say(f"update, {updater.kind}: a known load and the old release")
        with server.serving(bench.commands):
            reading["doses"].append(_calibrate(updater, title))
            updater.publish(old)
            updater.install(old)
        trials = None
        for change in update.changes(self._plan):
            bench.say(f"update, {updater.kind}: {change}")
            new = self._make(change)
            is_struck = bool(self._faults) and change == update.struck_change(self._plan)
            with server.serving(bench.commands):
                updater.publish(new, old)
                updater.offer(new)
            found, counts, intact = _update(bench, updater, old, new, is_struck)
            reading["values"] |= _values(found, change, updater.kind)
            reading["raw"][f"{change}.{updater.kind}"] = counts
            with server.serving(bench.commands):
                updater.go_back(old, new)
            if is_struck:
                usual = Undisturbed(
                    found[update.WIRE.name], found[update.PEAK_STORAGE.name], intact
                )
                trials = FaultTrials(
                    bench, updater, (old, new), usual, partial(self._wipe, updater)
                )
            else:
                updater.withdraw(new)
        if not trials:
            updater.forget(old)
            return
        # Last, and followed by a wipe, so that what a fault leaves is in no other figure.
        for fault, values in trials.run(self._faults):
            bench.say(
                f"update, {updater.kind}: if {faults.fault_title(fault)}, {faults.ending(fault)}"
            )
            reading.setdefault("faults", []).append(fault)
            reading["values"] |= values
        updater.forget(old)
        self._wipe(updater)

    def _wipe(self, updater: UpdateMethod) -> None:
        self.has_removed_payload = True
        updater.before_wiping()
        self._payload.empty_store()
        self._bench.engine.prepare()

    def _lack(self, updater: UpdateMethod, reason: str) -> None:
        """What the method has measured so far stands."""
        self._reading["values"] = (
            _lacking(self._bench, updater.kind, reason) | self._reading["values"]
        )

    def _unmet(self, words: str) -> None:
        self._reading.setdefault("unmet", []).append(words)


def _update(
    bench: Bench, updater: UpdateMethod, old: Release, new: Release, notes_files: bool
) -> tuple[dict[str, float], dict[str, int], Intact]:
    """Its figures, the bytes by the server's count and by the interface's, and its files."""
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
        found[update.GAP.name] += launch.load_delay(bench, after)
        launch.prove(after, new, old, updater.keeps_times)
        intact = integrity.intact(after, new) if notes_files else {}
    finally:
        if after:
            after.stop()
    return found, {"server_bytes": served, "loopback_bytes": carried}, intact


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
    every = product(update.FIGURES, update.changes(bench.plan))
    named = (figure.at(change=change, means=kind) for figure, change in every)
    return {figure.name: figure.measure.lacking(reason) for figure in named}
