"""Runs a release, and finds out from its processes which files they really have."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import cgroups
from ctbench.agent.services import peers, tool_exec
from ctbench.agent.services.applications import Application, Running
from ctbench.agent.updates import root_files, server
from ctbench.agent.updates.changes import BEATS
from ctbench.agent.updates.releases import Files, Release
from ctbench.workloads import beat, tally


def fill_volumes(bench: Bench, release: Release) -> None:
    """A step of its own, since a real update keeps them and would not write this."""
    if release.volumes:
        unpack(bench.commands, release.volumes, release.volumes_folder)


class Launched:
    def __init__(self, bench: Bench, release: Release) -> None:
        self._bench, self.release = bench, release
        self._running = Running(bench, Application(release.services, {}, (), (), is_itemised=True))
        self.loads = self._running.load_options()
        self._tallies = [(paths.TALLIES, f"load_{s.name}") for s in release.services if s.load]
        self._beats = any(m.source == str(BEATS) for s in release.services for m in s.mounts)
        if self._beats:
            self._tallies.append((BEATS, beat.NAME))
        self.ready_s, self._is_stopped = 0.0, False

    def start(self) -> None:
        """Returns once it is ready. One that needs no load has then done work."""
        peers.empty_folder(BEATS).chmod(0o777)  # An unprivileged container writes there too.
        self._running.start()
        self.ready_s = self.await_work() if self._beats else time.monotonic()
        self._running.settle()

    def stop(self) -> None:
        """Once, since the next release's containers have the same names."""
        if not self._is_stopped:
            self._running.stop()
        self._is_stopped = True

    def await_work(self) -> float:
        """Returns when the last of its senders began."""

        def begun() -> list[float]:
            return [tally.read(*place).first_s for place in self._tallies]

        if not wait_for(lambda: all(begun()), self._bench.commands.seconds):
            self._require_alive()
            raise StepFailed.own("no-work", f"the release {self.release.name} gets nothing done")
        return max(begun(), default=0)

    def last_work_s(self) -> float | None:
        return min((tally.read(*place).last_s for place in self._tallies), default=None)

    def seen(self, wanted: dict[str, Collection[str]]) -> dict[str, Files]:
        """Those of each image's `wanted` files that a process of that image was given."""
        self._require_alive()
        found = {
            image: root_files.read(process, wanted.get(image, ()))
            for image, process in self._processes().items()
        }
        self._require_alive()  # Or its files would only seem to be lost.
        return found

    def written_in_place(self) -> list[str]:
        """The images in which `seen` also shows what their containers have written."""
        return [image for image, one in self._processes().items() if not root_files.overlay_of(one)]

    def _processes(self) -> dict[str, Path]:
        """For each image, the folder in /proc of a process that runs in it."""
        found = {}
        for container in self._running.lasting.values():
            if container.image not in found:
                if not (processes := cgroups.own_processes(container)):
                    raise tool_exec.dead(self._bench, container)
                found[container.image] = Path(f"/proc/{processes[0]}")
        return found

    def _require_alive(self) -> None:
        for container in self._running.lasting.values():
            if not self._bench.engine.is_running(container):
                raise tool_exec.dead(self._bench, container)


@contextmanager
def launched(bench: Bench, release: Release) -> Iterator[Launched]:
    """Yields once it works, with its load and the server running."""
    fill_volumes(bench, release)
    one = Launched(bench, release)
    try:
        one.start()
        with server.serving(bench.commands, *one.loads):
            one.await_work()
            yield one
    finally:
        one.stop()


def are_alike(one: tuple[int, int] | None, other: tuple[int, int] | None, by_time: bool) -> bool:
    return one == other or bool(one and other and not by_time and one[0] == other[0])


def prove(one: Launched, other: Release, by_time: bool) -> None:
    """Raises unless it has its own release's files wherever the `other` differs."""
    own = {image: one.release.files(image) for image in one.release.images}
    others = {image: other.files(image) if image in other.images else {} for image in own}
    differing: dict[str, Collection[str]] = {
        image: [n for n in files if not are_alike(files[n], others[image].get(n), by_time)]
        for image, files in own.items()
    }
    for image, seen in one.seen(differing).items():
        stale = [n for n in seen if are_alike(seen[n], others[image].get(n), by_time)]
        # An application may change some of its files as it starts.
        is_own = not seen or any(are_alike(seen[n], own[image][n], by_time) for n in seen)
        if stale or not is_own:
            name = (stale or [*seen])[0]
            raise StepFailed.own("wrong-release", f"/{name} is not that of {one.release.name}")
