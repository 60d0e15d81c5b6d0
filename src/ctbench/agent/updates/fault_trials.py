"""Makes an update go wrong in ways that need no reboot, and finds out what that did."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import free_space
from ctbench.agent.services import peers
from ctbench.agent.services.applications import RunningApplication
from ctbench.agent.updates import filler, integrity, launch, meter, server
from ctbench.agent.updates.integrity import Intact
from ctbench.agent.updates.launch import launched
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import Release
from ctbench.formats import faults
from ctbench.formats.apps.services import Service
from ctbench.formats.faults import Fault, OldRelease, Outcome
from ctbench.formats.measuring.metrics import MetricSpec, Values
from ctbench.formats.suites import update

_NO_PROGRAM = "/usr/bin/ctbench-no-such-program"
_CLEANING_SECONDS = 2  # A daemon removes a failed download after it has answered.


class Undisturbed(NamedTuple):
    """The same update with no fault."""

    wire_mib: float
    peak_storage_mib: float
    intact: Intact  # Of the new release.


class FaultTrials:
    """Each begins with the old release installed, and the new one published."""

    def __init__(
        self,
        bench: Bench,
        updater: UpdateMethod,
        releases: tuple[Release, Release],
        undisturbed: Undisturbed,
        wipe: Callable[[], None],
    ) -> None:
        self._bench, self._updater, self._undisturbed = bench, updater, undisturbed
        self._old, self._new = releases
        self._wipe = wipe
        self._troubles: list[str] = []

    def run(self, names: list[faults.Name]) -> Iterator[tuple[Fault, Values]]:
        trials: dict[faults.Name, list[Callable[[], tuple[Fault, Values]]]] = {
            "disk-full": [self._fill_the_disk],
            "link-drop": [partial(self._drop_the_link, at) for at in faults.LINK_DROP_PERCENTS],
            "bad-release": [self._roll_back],
        }
        for trial in (trial for name in names for trial in trials[name]):
            self._troubles = []
            with server.serving(self._bench.commands):
                self._updater.offer(self._new)
            yield trial()

    def _fill_the_disk(self) -> tuple[Fault, Values]:
        """Half of the room that the update needs is left."""
        disks, room = free_space.disks(self._bench.engine), self._undisturbed.peak_storage_mib / 2
        free = {disk: filler.unusable_bytes(disk) + round(room * 2**20) for disk in disks}
        with launched(self._bench, self._old) as running, ExitStack() as fillers:
            for disk, free_bytes in free.items():
                fillers.enter_context(filler.leaving(disk, free_bytes))
            left = -meter.used_mib(disks)
            is_fetched = self._succeeds(partial(self._updater.fetch, self._new))
            time.sleep(_CLEANING_SECONDS)
            os.sync()
            left += meter.used_mib(disks)
            old_release = self._old_release(running)
            if old_release == "works" and not is_fetched and not self._restarts(running):
                old_release = "cannot-restart"
        if old_release != "works":
            self._recover()
        fault = self._fault("disk-full", self._finish(is_fetched, "missed"))
        fault["old_release"] = old_release
        return fault, self._value(update.LEFT, fault, None if is_fetched else max(0, left))

    def _drop_the_link(self, percent: int) -> tuple[Fault, Values]:
        whole, fetch = self._undisturbed.wire_mib, partial(self._updater.fetch, self._new)
        option = f"--drop-link-at={round(whole * 2**20 * percent / 100)}"
        with launched(self._bench, self._old, option) as running:
            is_unaided = is_fetched = self._succeeds(fetch)
            drop = peers.count(update.LINK_DROPS)
            old_release = self._old_release(running)
            if not is_fetched:
                time.sleep(max(0, drop.first_s + faults.LINK_DOWN_SECONDS - time.monotonic()))
                is_fetched = self._succeeds(fetch)
            again = max(0, server.bytes_served() / 2**20 - whole)
        outcome = self._finish(is_fetched, "resumed" if is_unaided else "retried")
        fault = self._fault("link-drop", outcome if drop.total else "missed")
        fault["percent"], fault["old_release"] = percent, old_release
        amount = again if drop.total and is_fetched else None
        return fault, self._value(update.RESENT[percent], fault, amount)

    def _roll_back(self) -> tuple[Fault, Values]:
        with launched(self._bench, self._old) as running:
            intact = integrity.intact(running, self._old)
            self._updater.fetch(self._new)
            stopping = time.monotonic()
        stopped = running.last_work_s() or stopping  # From here on there is no server.
        self._updater.switch(self._new)
        self._fail_to_start()
        gap: float | None = None
        outcome: Outcome = "offline"
        if self._succeeds(partial(self._updater.roll_back, self._old, self._new)):
            restored = launch.placed(self._bench, self._old)
            try:
                gap = launch.start(restored) - stopped + launch.load_delay(self._bench, restored)
                launch.prove(restored, self._old, self._new, self._updater.keeps_times)
            finally:
                restored.stop()
            self._updater.forget(self._new, self._old)
        else:
            outcome = "online"
            self._go_back()
        if self._is_damaged(self._old, intact):
            outcome, gap = "damaged", None
            self._install_afresh(self._old)
        fault = self._fault("bad-release", outcome)
        return fault, self._value(update.ROLLBACK_GAP, fault, gap)

    def _fail_to_start(self) -> None:
        """Starts the new release's first image with a program that it lacks, until that ends."""
        first = self._new.services[0]
        broken = Service(first.name, [_NO_PROGRAM], first.image, first.is_layered, network="host")
        running = launch.placed(self._bench, self._new._replace(services=[broken]))
        engine, (container,) = self._bench.engine, running.containers.values()
        try:
            engine.start(container)
            has_ended = wait_for(
                lambda: not engine.is_running(container), self._bench.commands.seconds
            )
        except StepFailed as error:
            if error.kind != "command":
                raise
            has_ended = True
        finally:
            running.stop()
        if not has_ended:
            raise StepFailed.own("self-test", "a release with no program has started")

    def _old_release(self, running: RunningApplication) -> OldRelease:
        now = time.monotonic()
        wait_for(lambda: (running.last_work_s() or math.inf) > now, self._bench.commands.seconds)
        return "works" if self._succeeds(partial(running.prove, {}, now)) else "stops"

    def _restarts(self, running: RunningApplication) -> bool:
        again = launch.placed(self._bench, self._old)
        if not self._succeeds(running.stop):
            return False
        has_started = self._succeeds(partial(launch.start, again))
        return self._succeeds(again.stop) and has_started

    def _finish(self, is_fetched: bool, if_fetched: Outcome) -> Outcome:
        """Takes the update to its end with no fault, and then goes back to the old release."""
        outcome: Outcome = if_fetched if is_fetched else "retried"

        def install() -> None:
            nonlocal outcome
            with server.serving(self._bench.commands):
                if not is_fetched:
                    self._updater.fetch(self._new)
                self._updater.switch(self._new)
                self._updater.tidy(self._new)
            if self._is_damaged(self._new, self._undisturbed.intact):
                outcome = "damaged"

        if not self._succeeds(install):
            outcome = "wiped"
        if outcome in ("wiped", "damaged"):
            self._install_afresh(self._new)  # A failure now is not the fault's, and is raised.
            if self._is_damaged(self._new, self._undisturbed.intact):
                raise StepFailed.own("damaged-store", self._troubles[-1])
        self._go_back()
        return outcome

    def _is_damaged(self, release: Release, intact: Intact) -> bool:
        by_time = self._updater.keeps_times
        with launched(self._bench, release) as running:
            seen = integrity.seen(running, [intact], by_time)
        if wrong := integrity.wrong_files(seen, [intact], by_time):
            self._troubles.append(integrity.worded(wrong))
        return bool(wrong)

    def _go_back(self) -> None:
        with server.serving(self._bench.commands):
            self._updater.go_back(self._old, self._new)

    def _install_afresh(self, release: Release) -> None:
        self._wipe()
        with server.serving(self._bench.commands):
            self._updater.install(release)

    def _recover(self) -> None:
        self._bench.engine.reset()
        self._bench.engine.prepare()

    def _succeeds(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except (StepFailed, OSError) as error:
            if isinstance(error, StepFailed) and error.kind == "deadline":
                raise
            self._troubles.append(self._bench.describe(error, "a fault of the update")["detail"])
            return False
        return True

    def _fault(self, name: faults.Name, outcome: Outcome) -> Fault:
        fault = Fault(fault=name, change=self._new.name, means=self._updater.kind, outcome=outcome)
        if self._troubles:
            fault["detail"] = "; then: ".join(self._troubles)
        return fault

    def _value(self, figure: MetricSpec, fault: Fault, amount: float | None) -> Values:
        named = figure.at(change=fault["change"], means=fault["means"])
        return named.lacking(faults.ending(fault)) if amount is None else named.of(amount)
