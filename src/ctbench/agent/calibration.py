"""Makes known loads in a container, and reads each as a suite would."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments.store_size import allocated_mib
from ctbench.agent.services import builtin_app, liveness, peers
from ctbench.agent.services.connections import connected, listening
from ctbench.agent.services.containers import Container, shared, workload
from ctbench.agent.windows import settling, window
from ctbench.formats.apps.services import Service
from ctbench.formats.measuring import counting, phases
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.results import Kind, KnownLoad
from ctbench.formats.suites.calibration import NAME

_FOLDER = paths.STATE / NAME
_MEMORY_MIB, _WRITTEN_MIB, _JOURNAL_KIB = 32, 16, 256
_DELAY_MS = 500
_MESSAGES_A_SECOND = 50
_MILLIONS_A_SECOND = 200
# What each figure of memory should gain, as a share of an anonymous load and of a mapped one.
_GAINS = {
    "memory": (phases.CORRECTED, 1, 0),
    "memory with code": (phases.WITH_CODE, 1, 1),
    "the workloads' memory": (phases.OWNED.at(owner="workloads"), 1, 1),
}


def known_load(
    name: str, kind: Kind, unit: str, given: float, read: float, allowed: float
) -> KnownLoad:
    given, read, allowed = (round(amount, 3) for amount in (given, read, allowed))
    return KnownLoad(name=name, kind=kind, unit=unit, given=given, read=read, allowed=allowed)


@contextmanager
def store_growth(bench: Bench, loads: list[KnownLoad]) -> Iterator[None]:
    """Around an intake: the store's growth by walking it, against the fall in free blocks."""

    def sizes() -> tuple[float, float]:
        os.sync()
        stores = bench.engine.store_folders()
        disks = {folder.stat().st_dev: os.statvfs(folder) for folder in (paths.STATE, *stores)}
        free = sum(disk.f_bfree * disk.f_frsize for disk in disks.values()) / 2**20
        return allocated_mib(stores), free

    walked_before, free_before = sizes()
    yield
    walked, free = sizes()
    growth = (free_before - free, walked - walked_before)
    loads.append(known_load("the store", "storage", "MiB", *growth, 0.05 * walked))


class LoadGenerator:
    """A container that makes known loads. `seconds` is a window's length, and scales some."""

    def __init__(self, bench: Bench, container: Container, link: TextIO, seconds: int) -> None:
        self._bench, self._container, self._link, self._seconds = bench, container, link, seconds
        self.late_ms = 0.0

    def answer(self) -> Any:
        if not (line := self._link.readline()):
            raise liveness.dead(self._bench, self._container)
        return json.loads(line)

    def start(self) -> Iterator[KnownLoad]:
        yield known_load("a delayed start", "time", "ms", _DELAY_MS, self.late_ms, 10)

    def memory(self) -> Iterator[KnownLoad]:
        file = _FOLDER / "mapped"
        with file.open("wb") as holes:
            holes.truncate(_MEMORY_MIB << 20)
        orders = {"anonymous": ("touch", _MEMORY_MIB << 20), "mapped": ("read_mapped", str(file))}
        settling.wait(self._bench)
        after = self._watch()
        for place, (sort, order) in enumerate(orders.items()):
            self._order(*order)
            before, held = after, self._watch()
            self._order("release")
            after = self._watch()
            for title, (metric, *shares) in _GAINS.items():
                # Against the mean of before and after, so that a steady drift cancels.
                gain = _of(held, metric) - (_of(before, metric) + _of(after, metric)) / 2
                given = shares[place] * _MEMORY_MIB
                yield known_load(f"{sort} pages, in {title}", "memory", "MiB", given, gain, 1)

    def cpu(self) -> Iterator[KnownLoad]:
        rest, counted = self._watch(), self._bench.cpu == "counted"

        def cost_ms(work: Callable[[], object]) -> float:
            seen = self._watch(work)
            return 1000 * (seen.busy_seconds - rest.busy_seconds * seen.seconds / rest.seconds)

        # A counted second is long to emulate, and its clock has no noise to outweigh.
        seconds = self._seconds * (_MILLIONS_A_SECOND * 1e6 / counting.PER_SECOND if counted else 1)
        own: list[float] = []
        read = cost_ms(lambda: own.append(1000 * self._order("spin", seconds)))
        unit, factor = counting.UNITS["ms"] if counted else ("ms", 1)
        given = own[0] * factor
        yield known_load(
            "a loop that times itself", "cpu", unit, given, read * factor, 0.03 * given
        )
        if counted:
            self._order("execute", 2)  # So that its imports are not in the load.
            given = self._seconds * _MILLIONS_A_SECOND
            read = cost_ms(partial(self._order, "execute", given * 10**6)) * factor
            yield known_load("a loop of known length", "cpu", unit, given, read, 0.03 * given)

    def writes(self) -> Iterator[KnownLoad]:
        places = {"a volume": self._container.volume or _FOLDER}
        if self._order("has_own_layer"):
            places["its own layer"] = Path("/")
        given = _WRITTEN_MIB * 1024
        for title, folder in places.items():
            os.sync()
            seen = self._watch(partial(self._order, "write", str(folder / NAME), _WRITTEN_MIB))
            # Only now: a volatile overlay ignores fsync, and would never write a deleted file.
            self._order("remove", str(folder / NAME))
            if "value" in seen.reading["values"][phases.WRITTEN.at(phase=NAME).name]:
                read, allowed = _of(seen, phases.WRITTEN), 0.05 * given + _JOURNAL_KIB
                yield known_load(f"writes to {title}", "writes", "KiB", given, read, allowed)

    def messages(self) -> Iterator[KnownLoad]:
        given = self._seconds * _MESSAGES_A_SECOND
        network = self._bench.engine.networks[0]
        with peers.serving(self._bench.commands, *builtin_app.sink_options(network)):
            seen = self._watch(
                partial(self._order, "send", builtin_app.sink_url(network), given),
                lambda: {NAME: peers.total(builtin_app.SINK_TALLY)},
            )
        read = seen.work[NAME]
        yield known_load("a count of messages", "rate", "messages", given, read, 0)

    def _order(self, *words: object) -> Any:
        print(json.dumps(words), file=self._link, flush=True)
        return self.answer()

    def _watch(
        self, during: Callable[[], object] = dict, count: Callable[[], dict[str, int]] = dict
    ) -> window.Window:
        return window.observe(self._bench, NAME, self._seconds, count, during)


@contextmanager
def load_generator(bench: Bench, seconds: int) -> Iterator[LoadGenerator]:
    service = Service(NAME, workload("dose"), mounts=shared(_FOLDER))
    template = Container(service, volume=Path("/volume") if bench.engine.has_volumes else None)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(listening(bench))
        peers.empty_folder(_FOLDER).chmod(0o777)  # An unprivileged container writes there too.
        cleanup.callback(peers.empty_folder, _FOLDER)
        container = listener.client(template, 0, _DELAY_MS / 1000)
        (connection,) = cleanup.enter_context(connected(listener, container))
        lines = cleanup.enter_context(connection.link.makefile("rw"))
        made = LoadGenerator(bench, container, lines, seconds)
        # The engine's own time varies by more than the error, so the container says when it began.
        made.late_ms = 1000 * (connection.seconds - (made.answer() - connection.asked_at))
        yield made


def _of(seen: window.Window, metric: MetricSpec) -> float:
    return seen.reading["values"][metric.at(phase=NAME).name]["value"]
