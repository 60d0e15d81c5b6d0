"""Starts the user's applications with their loads, and proves that they did their work."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ctbench.agent import paths, peers, shells
from ctbench.agent.bench import Bench
from ctbench.agent.containers import Container, Folder, Limits, host_address, own_address
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.formats import applications as keys
from ctbench.formats.plan import Plan, whole
from ctbench.workloads import tally

WARMUP_SECONDS = whole("applications.warmup_seconds", 10, 0, 3600)

_NO_MANIFEST = keys.Manifest("", "", 0, [], [], "", "")
_ROOT_USERS = ("", "0", "0:0", "root", "root:root")
_LOG_LINES = 1000


def load_root(image: str) -> Path:
    """A copy of the image outside any engine, in which its load runs."""
    return paths.STATE / "loads" / image


def image_of(plan: Plan, name: str) -> str:
    return name if name in keys.with_archives(plan) else keys.IN_PAYLOAD


def overhead_seconds(plan: Plan) -> float:
    return plan[WARMUP_SECONDS] + len(keys.names(plan)) * 2 * shells.START_AND_STOP_SECONDS


class Running:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._plan = bench, bench.plan
        self.unmet: list[str] = []
        self.ready_s: dict[str, float] = {}
        self._names = keys.names(self._plan)
        self._loaded = [name for name in self._names if self._plan.of(name, keys.LOAD)]
        self.containers = {name: self._container(name) for name in self._names}

    def start(self) -> None:
        """In the plan's order, each once the one before it is ready."""
        if any(container.address for container in self.containers.values()):
            self._bench.engine.prepare_bridge()
        for name, container in self.containers.items():
            begun = time.monotonic()
            self._bench.engine.start(container)
            self._await_ready(name)
            self.ready_s[name] = round(time.monotonic() - begun, 3)

    def load_options(self) -> list[str]:
        return [f"--load={json.dumps(self._load(name))}" for name in self._loaded]

    def await_work(self) -> None:
        if not wait_for(lambda: all(self.counters().values()), self._bench.commands.seconds):
            self.prove(self.counters(), 0)

    def counters(self) -> dict[str, int]:
        return {name: peers.count(f"load_{name}").total for name in self._loaded}

    def prove(self, work: dict[str, int], since: float) -> None:
        """Raises unless all still run, and every load has got work done after `since`."""
        for container in self.containers.values():
            if not self._bench.engine.is_running(container):
                raise shells.dead(self._bench, container)
        for name, done in work.items():
            if not done or peers.count(f"load_{name}").last_s < since:
                said = tally.trouble(paths.TALLIES, f"load_{name}") or "it prints nothing to count"
                raise StepFailed("no-work", f"the load of {name} gets nothing done: {said}")

    def _await_ready(self, name: str) -> None:
        engine, container = self._bench.engine, self.containers[name]
        port, sign = self._plan.of(name, keys.READY_PORT), self._plan.of(name, keys.READY_LOG)

        def is_ready() -> bool:
            # At its own address: Docker's proxy accepts before the application does.
            if port and not shells.port_opens(container.address or host_address("host"), port):
                return False
            return not sign or bool(re.search(sign, engine.log(container, _LOG_LINES), re.M))

        if not wait_for(is_ready, self._bench.commands.seconds, interval=0.2 if sign else 0.02):
            raise shells.dead(self._bench, container)

    def _load(self, name: str) -> dict[str, object]:
        container = self.containers[name]
        through_host = container.ports or not container.address
        host = host_address("bridge" if container.address else "host")
        address = host if through_host else str(container.address)
        return {
            "name": name,
            "root": str(load_root(container.image)),
            "command": [w.replace("{address}", address) for w in self._plan.of(name, keys.LOAD)],
            "environment": container.environment,
            "count": self._plan.of(name, keys.COUNT),
        }

    def _container(self, name: str) -> Container:
        plan, engine, image = self._plan, self._bench.engine, image_of(self._plan, name)
        own = keys.read_manifest(plan.path.parent, name) if image == name else _NO_MANIFEST
        network = engine.network(plan.of(name, keys.NETWORK))
        devices = tuple(map(Path, plan.of(name, keys.DEVICES)))
        for device in (device for device in devices if not device.exists()):
            raise StepFailed("missing-peer", f"this board has no {device}, which {name} is to get")
        container = Container(
            f"app-{name}",
            plan.of(name, keys.COMMAND) or own.command,
            own_address(network, self._names.index(name)),
            _volumes(name, plan.of(name, keys.VOLUMES)),
            devices,
            tuple(plan.of(name, keys.BUS_NAMES)),
            image,
            (*own.environment, *plan.of(name, keys.ENVIRONMENT)),
            own.folder,
            _numeric(own.user),
            tuple(plan.of(name, keys.PORTS)),
            Limits(
                plan.of(name, keys.MEMORY_MIB),
                plan.of(name, keys.CPUS),
                plan.of(name, keys.PROCESSES),
            ),
        )
        unmet = engine.unmet(container)
        if network != plan.of(name, keys.NETWORK):
            unmet.append(f"is on the {network} network: {engine.name} has no other")
        if own.user not in _ROOT_USERS and not container.user:
            unmet.append(f"runs as root: the image's user {own.user} is not a number")
        elif container.user and ":" not in own.user:  # An earlier ctbench prepared it.
            unmet.append("runs with the group 0: add it to the card again to give it its own")
        self.unmet += [f"{name} {said}" for said in unmet]
        return container


@contextmanager
def running(bench: Bench, warm_up: bool = True) -> Iterator[Running]:
    """Yields once every application is ready, and its load has warmed it up."""
    started = Running(bench)
    with ExitStack() as cleanup:
        cleanup.callback(bench.engine.stop, list(started.containers.values()))
        started.start()
        if options := started.load_options():
            cleanup.enter_context(peers.serving(bench.commands, *options))
            started.await_work()
        time.sleep(bench.plan[WARMUP_SECONDS] if warm_up else 0)
        yield started


def _volumes(name: str, places: list[str]) -> tuple[Folder, ...]:
    folders = []
    for number, place in enumerate(places):
        on_host = peers.empty_folder(paths.STATE / "volumes" / name / str(number))
        on_host.chmod(0o777)  # Whichever user the application becomes.
        folders.append(Folder(on_host, Path(place)))
    return tuple(folders)


def _numeric(user: str) -> tuple[int, int] | None:
    numbers = re.fullmatch(r"(\d+)(?::(\d+))?", user)
    return (int(numbers[1]), int(numbers[2] or 0)) if numbers and user not in _ROOT_USERS else None
