"""Cuts the power during an update, a start or ordinary running, and in the next boot judges it."""

import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, cast

from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.services import peers
from ctbench.agent.services.applications import RunningApplication
from ctbench.agent.services.payload import Payload
from ctbench.agent.updates import (
    choice,
    cut_moments,
    integrity,
    launch,
    releases,
    server,
    store_files,
)
from ctbench.agent.updates.integrity import Intact
from ctbench.agent.updates.launch import launched
from ctbench.agent.updates.releases import OLD, Files, Release
from ctbench.formats import cuts
from ctbench.formats.cuts import Cut, Moment, Outcome
from ctbench.formats.results import Reading
from ctbench.formats.suites import update

_REHEARSAL = server.WORK / "rehearsal.json"
_ARMED = server.WORK / "armed.json"
# Unlike reboot(2), it tells no driver to finish its writes.
_SYSRQ = Path("/proc/sysrq-trigger")
_DROP_CACHES = Path("/proc/sys/vm/drop_caches")


class PowerCutTrial:
    """In one boot: `judge` if it `is_due`, or `rehearse` the first time; then `arm` and `fire`."""

    def __init__(self, bench: Bench, payload: Payload, prepare: Callable[[], None]) -> None:
        self._bench, self._payload, self._prepare = bench, payload, prepare
        self._change = update.struck_change(bench.plan)
        self._updater = bench.engine.updater(choice.kinds(bench.plan, bench.engine.spec)[0])
        self._subject = [payload.digest, self._change, self._updater.kind]
        self._subject += [bench.variant.key, bench.variant.digest()] if bench.variant.name else []
        self._held = ExitStack()

    @property
    def is_rehearsed(self) -> bool:
        return _REHEARSAL.exists() and self._rehearsal["subject"] == self._subject

    @property
    def is_due(self) -> bool:
        return self.is_rehearsed and _ARMED.exists()

    def rehearse(self) -> Reading:
        """Publishes both releases, times the update, and has damage judged that is known."""
        if not _SYSRQ.exists():
            raise StepFailed.own("self-test", "power cuts need a kernel with CONFIG_MAGIC_SYSRQ")
        peers.empty_folder(server.WORK)
        make = choice.maker(self._bench.plan, self._payload.archive)
        old, new = make(OLD), make(self._change)
        self._wipe()
        with server.serving(self._bench.commands):
            self._updater.publish(old)
            self._updater.install(old)
            self._updater.publish(new, old)
            self._updater.offer(new)
        with self._held:
            before = self._ready_to_update(old, new)
            intact = [integrity.intact(before, old)]
            start = time.monotonic()
            after = self._update(before, new)
            seconds = time.monotonic() - start
            launch.prove(after, new, old, self._updater.keeps_times)
        with launched(self._bench, new) as working:  # With its load, as after a cut.
            intact.append(integrity.intact(working, new))
        kept = {"releases": [*map(releases.encode, (old, new))], "intact": intact}
        self._rehearsal = {**kept, "subject": self._subject, "seconds": seconds}
        reading = self._judge_known_damage()
        os.sync()
        write_durably(_REHEARSAL, json.dumps(self._rehearsal).encode())
        return reading

    def judge(self) -> Reading:
        armed = json.loads(_ARMED.read_bytes())
        _disarm()  # A cut whose judging is interrupted is made again.
        when: Moment = armed["moment"]
        is_update = when["phase"] in cuts.OF_AN_UPDATE
        store = self._examine_store(armed["stores"], armed["inventory"]) if is_update else None
        outcome, detail = self._outcome(is_update)
        found = {"change": self._change, "means": self._updater.kind, "outcome": outcome}
        cut = cast(Cut, {**when, **found})
        if detail:
            cut["detail"] = detail
        if store:
            cut["update_seconds"], cut["store"] = round(self._rehearsal["seconds"], 3), store
        return Reading(values={}, cut=cut)

    def arm(self, judged: Sequence[Cut]) -> Moment:
        """Leaves the old release whole and on the flash, with the new one on offer."""
        try:
            self._start_old(lambda: self._updater.go_back(self._old, self._new))
        except StepFailed:
            with suppress(StepFailed):
                self._held.close()
            self._wipe()
            self._start_old(lambda: self._updater.install(self._old))
        plan, stores = self._bench.plan, self._bench.engine.store_folders()
        seconds = self._rehearsal["seconds"]
        self._moment = cut_moments.following(plan, judged, seconds, self._time_a_start)
        if self._moment["phase"] not in cuts.OF_AN_UPDATE:
            self._shut_down()
        inventory = store_files.inventory(stores)
        armed = {"moment": self._moment, "stores": [*map(str, stores)], "inventory": inventory}
        write_durably(_ARMED, json.dumps(armed).encode())
        return self._moment

    def fire(self) -> NoReturn:
        phase, seconds = self._moment["phase"], self._moment["seconds"]
        trigger = os.open(_SYSRQ, os.O_WRONLY)
        timer = threading.Timer(seconds, os.write, (trigger, b"b"))
        os.sync()
        try:
            if phase in ("during", "boot"):
                timer.start()
            if phase in cuts.OF_AN_UPDATE:
                self._update(self._before, self._new)
            else:
                self._start_as_at_boot()
            if phase in ("after", "running"):
                time.sleep(seconds)
            os.write(trigger, b"b")  # Work that was quicker than its rehearsal ends here.
            raise StepFailed.own("self-test", "the kernel did not reboot")
        finally:
            timer.cancel()
            _disarm()

    def finish(self) -> None:
        """A later plan finds an empty store, and sets up anew."""
        self._wipe()
        peers.empty_folder(server.WORK)

    @cached_property
    def _rehearsal(self) -> dict[str, Any]:
        return dict(json.loads(_REHEARSAL.read_bytes()))

    @property
    def _old(self) -> Release:
        return releases.decode(self._rehearsal["releases"][0])

    @property
    def _new(self) -> Release:
        return releases.decode(self._rehearsal["releases"][1])

    @property
    def _intact(self) -> list[Intact]:
        return [
            {
                image: {n: (crc, at) for n, (crc, at) in files.items()}
                for image, files in one.items()
            }
            for one in self._rehearsal["intact"]
        ]

    def _ready_to_update(self, old: Release, new: Release) -> RunningApplication:
        launch.fill_volumes(self._bench, new)
        return self._held.enter_context(launched(self._bench, old))

    def _update(self, before: RunningApplication, new: Release) -> RunningApplication:
        self._updater.fetch(new)
        before.stop()
        self._updater.switch(new)
        after = launch.placed(self._bench, new)
        self._held.callback(after.stop)
        launch.start(after)
        self._updater.tidy(new)
        return after

    def _start_old(self, install: Callable[[], None]) -> None:
        self._prepare()
        with server.serving(self._bench.commands):
            install()
            self._updater.offer(self._new)
        self._before = self._ready_to_update(self._old, self._new)
        if wrong := self._wrong(self._seen(self._before), self._intact[0]):
            raise StepFailed.own("damaged-store", integrity.worded(wrong))

    def _examine_store(self, folders: list[str], inventory: list[str]) -> cuts.StoreFiles:
        """Comes first in a boot, since the engine tidies up when it starts."""
        images = (*self._old.images.values(), *self._new.images.values())
        layers = {layer for image in images for layer in image}
        store = store_files.examine(map(Path, folders), set(inventory), layers)
        if store["broken"] or store["empty_records"]:
            with suppress(StepFailed):  # The outcome will tell of an engine that fails.
                self._prepare()
                if (is_listed := self._updater.is_listed(self._new)) is not None:
                    store["is_listed"] = is_listed
        return store

    def _shut_down(self) -> None:
        """Leaves the engine and the page cache as a boot finds them."""
        self._held.close()
        self._bench.engine.shut_down()
        os.sync()
        _DROP_CACHES.write_text("3")

    def _start_as_at_boot(self) -> None:
        self._prepare()
        self._held.enter_context(launched(self._bench, self._old, keep_volumes=True))

    def _time_a_start(self) -> float:
        self._shut_down()
        start = time.monotonic()
        self._start_as_at_boot()
        return time.monotonic() - start

    def _outcome(self, is_update: bool = True) -> tuple[Outcome, str]:
        """With what went wrong first. An old release that runs must also be able to update."""
        old, new = self._intact
        outcome: Outcome = "mended"
        try:
            if any(service.restart for service in (*self._old.services, *self._new.services)):
                # Docker has tried to restart them without ctbench's files, and holds their ports.
                self._prepare()
                self._bench.engine.restart()
            if not is_update:
                return self._outcome_of_a_restart()
            seen = self._look(self._new, self._old)
            if wrong := self._wrong(seen, old, new):
                return "damaged", integrity.worded(wrong)
            if not self._wrong(seen, new):
                return "new", ""
            if not self._wrong(seen, old):
                outcome = "old"
            trouble = "" if outcome == "old" else "some services were updated, and some not"
        except StepFailed as error:
            trouble = self._described(error)
            self._bench.engine.reset()
        try:
            wrong = self._install_again()
        except StepFailed as error:
            again = self._described(error)
            self._wipe()
            if wrong := self._install_again():  # Its failure is not the cut's, and is raised.
                raise StepFailed.own("damaged-store", integrity.worded(wrong)) from None
            return "wiped", _after(trouble, again)
        return (
            ("damaged", _after(trouble, integrity.worded(wrong))) if wrong else (outcome, trouble)
        )

    def _outcome_of_a_restart(self) -> tuple[Outcome, str]:
        """With its volumes as the cut left them. Raises if it does not come back."""
        self._prepare()
        with launched(self._bench, self._old, keep_volumes=True) as one:
            wrong = self._wrong(self._seen(one), self._intact[0])
        return ("damaged", integrity.worded(wrong)) if wrong else ("old", "")

    def _described(self, error: StepFailed) -> str:
        return self._bench.describe(error, "after the cut")["detail"]

    def _install_again(self) -> list[str]:
        self._prepare()
        with server.serving(self._bench.commands):
            self._updater.install(self._new)
        return self._wrong(self._look(self._new), self._intact[1])

    def _look(self, release: Release, otherwise: Release | None = None) -> dict[str, Files]:
        self._prepare()
        try:
            with launched(self._bench, release) as one:
                return self._seen(one)
        except StepFailed:
            if not otherwise or otherwise.services == release.services:
                raise
        return self._look(otherwise)

    def _seen(self, one: RunningApplication) -> dict[str, Files]:
        return integrity.seen(one, self._intact, self._updater.keeps_times)

    def _wrong(self, seen: dict[str, Files], *choices: Intact) -> list[str]:
        return integrity.wrong_files(seen, list(choices), self._updater.keeps_times)

    def _judge_known_damage(self) -> Reading:
        if not self._spoil():
            return Reading(values={}, unmet=["its store had no file to damage on purpose"])
        outcome, detail = self._outcome()
        said = cuts.OUTCOMES[outcome]
        if outcome != "damaged":
            raise StepFailed.own("self-test", f"after a file was changed on purpose, {said}")
        return Reading(values={}, facts={"damaged on purpose": f"{said}: {detail}"})

    def _spoil(self) -> bool:
        """Adds a line break to a file of the new release, where the store holds it as a file."""
        names = {name for files in self._intact[1].values() for name in files}
        name = Path(min(names, key=lambda name: ("share/" not in name, name), default="-"))
        stores = self._bench.engine.store_folders()
        tail = name.relative_to(name.parts[0]) if len(name.parts) > 1 else name
        copies = [
            file
            for store in stores
            for folder, _, files in os.walk(store)
            if name.name in files and str(file := Path(folder, name.name)).endswith(f"/{tail}")
        ]
        for file in copies:
            before = file.stat()
            with file.open("ab") as growing:
                growing.write(b"\n")
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # As a cut would leave it.
        return bool(copies)

    def _wipe(self) -> None:
        self._updater.before_wiping()
        self._payload.empty_store()
        self._prepare()


def _disarm() -> None:
    _ARMED.unlink(missing_ok=True)
    os.sync()


def _after(first: str, again: str) -> str:
    return f"{first or cuts.OUTCOMES['old']}; on trying again: {again}"
