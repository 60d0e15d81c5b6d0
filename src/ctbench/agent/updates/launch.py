"""Runs a release, and finds out from its processes which files they really have."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from ctbench.agent.bench import Bench
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import peers
from ctbench.agent.services.applications import Application, RunningApplication
from ctbench.agent.updates import root_files, server
from ctbench.agent.updates.changes import BEATS
from ctbench.agent.updates.releases import Files, Release
from ctbench.workloads import beat


def fill_volumes(bench: Bench, release: Release) -> None:
    """A step of its own, since a real update keeps them and would not write this."""
    if release.volumes:
        unpack(bench.commands, release.volumes, release.volumes_folder)


def placed(bench: Bench, release: Release) -> RunningApplication:
    """Not yet started. A release of ctbench's own making has no load, and counts its own work."""
    loads = [f"load_{service.name}" for service in release.services if service.load]
    application = Application(release.services, {}, (), loads, is_itemised=True)
    if any(m.source == str(BEATS) for service in release.services for m in service.mounts):
        application = application._replace(senders=[beat.NAME], tallies=BEATS)
    return RunningApplication(bench, application)


def start(running: RunningApplication) -> float:
    """Returns when it was ready. One that needs no load has then done work."""
    peers.empty_folder(BEATS).chmod(0o777)  # An unprivileged container writes there too.
    running.start()
    ready_s = running.await_work() if running.application.tallies else time.monotonic()
    running.settle()
    return ready_s


def load_delay(bench: Bench, running: RunningApplication) -> float:
    """How long its load takes to get work done. That begins anew, as it may end with its server."""
    if not (loads := running.load_options()):
        return 0
    with peers.serving(bench.commands, *loads):
        return running.await_work() - peers.count("peers_ready").first_s


@contextmanager
def launched(
    bench: Bench, release: Release, *server_options: str, keep_volumes: bool = False
) -> Iterator[RunningApplication]:
    """Yields once it works, with its load and the server running."""
    if not keep_volumes:
        fill_volumes(bench, release)
    running = placed(bench, release)
    try:
        start(running)
        with server.serving(bench.commands, *server_options, *running.load_options()):
            running.await_work()
            yield running
    finally:
        running.stop()


def files_seen(
    running: RunningApplication, wanted: Mapping[str, Collection[str]]
) -> dict[str, Files]:
    """Those of each image's `wanted` files that a process of that image was given."""
    running.require_alive()
    found = {
        image: root_files.read(process, wanted.get(image, ()))
        for image, process in running.processes().items()
    }
    running.require_alive()  # Or its files would only seem to be lost.
    return found


def are_alike(one: tuple[int, int] | None, other: tuple[int, int] | None, by_time: bool) -> bool:
    return one == other or bool(one and other and not by_time and one[0] == other[0])


def prove(running: RunningApplication, release: Release, other: Release, by_time: bool) -> None:
    """Raises unless it has its own release's files wherever the `other` differs."""
    own = {image: release.files(image) for image in release.images}
    others = {image: other.files(image) if image in other.images else {} for image in own}
    differing = {
        image: [n for n in files if not are_alike(files[n], others[image].get(n), by_time)]
        for image, files in own.items()
    }
    for image, seen in files_seen(running, differing).items():
        stale = [n for n in seen if are_alike(seen[n], others[image].get(n), by_time)]
        # An application may change some of its files as it starts.
        is_own = not seen or any(are_alike(seen[n], own[image][n], by_time) for n in seen)
        if stale or not is_own:
            name = (stale or [*seen])[0]
            raise StepFailed.own("wrong-release", f"/{name} is not that of {release.name}")
