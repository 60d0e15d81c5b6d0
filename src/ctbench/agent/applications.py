"""Runs an application under the engine, and proves that it did its work."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ctbench.agent import paths, peers, shells
from ctbench.agent.bench import Bench
from ctbench.agent.containers import Container, Folder, host_address, own_address, shared
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.formats import applications as keys
from ctbench.formats.plan import Plan
from ctbench.formats.services import Service
from ctbench.formats.suites.application import WARMUP_SECONDS
from ctbench.workloads import tally
from ctbench.workloads.protocol import PATIENCE_SECONDS

_ROOT_USERS = ("", "0", "0:0", "root", "root:root")
_LOG_LINES = 1000


class Application(NamedTuple):
    services: Sequence[Service]
    counters: Mapping[str, Callable[[], int]]  # Its work, as near to the far end as can be seen.
    units: Sequence[str]  # Those of them that a cost is divided by.
    senders: Sequence[str]  # The tallies that show whether the work lasts.
    far_ends: Sequence[str] = ()  # Options for `ctbench-peer`, which then starts first.
    pause_s: float = 0  # The longest that a sender may rest; 0 is half of the window.


def of_plan(plan: Plan) -> Application:
    services = keys.services(plan)
    loads = {service.name: f"load_{service.name}" for service in services if service.load}
    counters = {name: partial(peers.total, source) for name, source in loads.items()}
    return Application(services, counters, [*loads], [*loads.values()])


def load_root(image: str) -> Path:
    """A copy of the image outside any engine, in which its load runs."""
    return paths.STATE / "loads" / image


def image_of(plan: Plan, name: str) -> str:
    return name if name in keys.with_archives(plan) else keys.IN_PAYLOAD


class Running:
    def __init__(self, bench: Bench, application: Application | None = None) -> None:
        self._bench, self.application = bench, application or of_plan(bench.plan)
        self.unmet: list[str] = []
        self.ready_s: dict[str, float] = {}
        self._services = self.application.services
        self.containers = {one.name: self._container(one) for one in self._services}

    def start(self) -> None:
        """In their order, each once the one before it is ready."""
        if any(container.address for container in self.containers.values()):
            self._bench.engine.prepare_bridge()
        for service in self._services:
            begun = time.monotonic()
            self._bench.engine.start(self.containers[service.name])
            self._await_ready(service)
            self.ready_s[service.name] = round(time.monotonic() - begun, 3)

    def load_options(self) -> list[str]:
        return [f"--load={json.dumps(self._load(one))}" for one in self._services if one.load]

    def await_work(self) -> None:
        if not wait_for(lambda: all(self.first_messages().values()), self._bench.commands.seconds):
            raise self._diagnose(next(s for s, first in self.first_messages().items() if not first))

    def first_messages(self) -> dict[str, float]:
        return {name: round(peers.count(name).first_s, 3) for name in self.application.senders}

    def counters(self) -> dict[str, int]:
        return {name: count() for name, count in self.application.counters.items()}

    def prove(self, work: dict[str, int], since: float) -> None:
        """Raises unless all still run, and each sender has got work done after `since`."""
        for sender in self.application.senders:
            if peers.count(sender).last_s < since:
                raise self._diagnose(sender)
        if dead := self._dead():
            raise dead
        if idle := [name.replace("_", " ") for name, done in work.items() if not done]:
            raise StepFailed("no-work", f"there were no {' and no '.join(idle)} during the window")

    def _diagnose(self, sender: str) -> StepFailed:
        # A sender whose peer has only just fallen silent is still waiting for it.
        wait_for(lambda: tally.trouble(paths.TALLIES, sender), PATIENCE_SECONDS)
        trouble = tally.trouble(paths.TALLIES, sender)
        if dead := self._dead():
            return dead
        if trouble and self.application.far_ends:
            return StepFailed("missing-peer", trouble)
        said = f"the {sender.replace('_', ' of ')} gets nothing done"
        return StepFailed("no-work", f"{said}: {trouble or 'it gives nothing to count'}")

    def _dead(self) -> StepFailed | None:
        gone = (one for one in self.containers.values() if not self._bench.engine.is_running(one))
        return next((shells.dead(self._bench, container) for container in gone), None)

    def _await_ready(self, service: Service) -> None:
        engine, container = self._bench.engine, self.containers[service.name]
        port, sign = service.ready_port, service.ready_log

        def is_ready() -> bool:
            # At its own address: Docker's proxy accepts before the application does.
            if port and not shells.port_opens(container.address or host_address("host"), port):
                return False
            return not sign or bool(re.search(sign, engine.log(container, _LOG_LINES), re.M))

        if not wait_for(is_ready, self._bench.commands.seconds, interval=0.2 if sign else 0.02):
            raise shells.dead(self._bench, container)

    def _load(self, service: Service) -> dict[str, object]:
        container = self.containers[service.name]
        through_host = container.ports or not container.address
        host = host_address("bridge" if container.address else "host")
        address = host if through_host else str(container.address)
        return {
            "name": service.name,
            "root": str(load_root(service.image)),
            "command": [word.replace("{address}", address) for word in service.load],
            "environment": service.environment,
            "count": service.counted,
        }

    def _container(self, service: Service) -> Container:
        engine, name = self._bench.engine, service.name
        network = engine.network(service.network)
        container = Container(
            f"app-{name}",
            service.command,
            own_address(network, self._services.index(service)),
            _volumes(service) + shared(*map(Path, service.shared)),
            tuple(map(Path, service.devices)),
            service.bus_names,
            service.image,
            service.environment,
            service.working_folder,
            _numeric(service.user),
            service.ports,
            service.limits,
        )
        for device in (device for device in container.devices if not device.exists()):
            raise StepFailed("missing-peer", f"this board has no {device}, which {name} is to get")
        unmet = engine.unmet(container)
        if network != service.network:
            unmet.append(f"is on the {network} network: {engine.name} has no other")
        if service.user not in _ROOT_USERS and not container.user:
            unmet.append(f"runs as root: the image's user {service.user} is not a number")
        elif container.user and ":" not in service.user:  # An earlier ctbench prepared it.
            unmet.append("runs with the group 0: add it to the card again to give it its own")
        self.unmet += [f"{name} {said}" for said in unmet]
        return container


@contextmanager
def started(bench: Bench, application: Application) -> Iterator[Running]:
    """Yields once every service is ready, and each sender has got work done."""
    with ExitStack() as cleanup:
        if application.far_ends:
            cleanup.enter_context(peers.serving(bench.commands, *application.far_ends))
        placed = Running(bench, application)
        cleanup.callback(bench.engine.stop, list(placed.containers.values()))
        placed.start()
        if options := placed.load_options():
            cleanup.enter_context(peers.serving(bench.commands, *options))
        placed.await_work()
        yield placed


@contextmanager
def running(bench: Bench, warm_up: bool = True) -> Iterator[Running]:
    """The plan's own application."""
    with started(bench, of_plan(bench.plan)) as placed:
        time.sleep(bench.plan[WARMUP_SECONDS] if warm_up else 0)
        yield placed


def _volumes(service: Service) -> tuple[Folder, ...]:
    folders = []
    for number, place in enumerate(service.volumes):
        on_host = peers.empty_folder(paths.STATE / "volumes" / service.name / str(number))
        on_host.chmod(0o777)  # Whichever user the application becomes.
        folders.append(Folder(on_host, Path(place)))
    return tuple(folders)


def _numeric(user: str) -> tuple[int, int] | None:
    numbers = re.fullmatch(r"(\d+)(?::(\d+))?", user)
    return (int(numbers[1]), int(numbers[2] or 0)) if numbers and user not in _ROOT_USERS else None
