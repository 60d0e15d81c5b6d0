"""Runs an application under the engine, and proves that it did its work."""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import PrivateFailure, StepFailed
from ctbench.agent.instruments import cgroups, free_space
from ctbench.agent.instruments.flash import Flash
from ctbench.agent.services import addresses, devices, liveness, peers, placement, tmpfs_volumes
from ctbench.agent.services.containers import Container
from ctbench.formats.apps import applications
from ctbench.formats.apps.services import Service
from ctbench.formats.engines.native.placement import host_address
from ctbench.formats.plan import Plan
from ctbench.formats.suites.application import WARMUP_SECONDS
from ctbench.formats.suites.workload import TOKEN
from ctbench.workloads import tally
from ctbench.workloads.protocol import PATIENCE_SECONDS

_LOG_LINES = 1000


class Application(NamedTuple):
    services: Sequence[Service]
    counters: Mapping[str, Callable[[], int]]  # Its work, as near to the far end as can be seen.
    units: Sequence[str]  # Those of them that a cost is divided by.
    senders: Sequence[str]  # The tallies that show whether the work lasts.
    far_ends: Sequence[str] = ()  # Options for `ctbench-peer`, which then starts first.
    pause_s: float = 0  # The longest that a sender may rest; 0 is half of the window.
    is_itemised: bool = False  # Each service's cost is told, for which it runs apart.
    files: Path | None = None  # An archive of what its volumes hold at the start.
    tallies: Path | None = None  # The folder of the senders' tallies, unless it is the peers'.


def of_plan(plan: Plan) -> Application:
    services = applications.services(plan)
    loads = {service.name: f"load_{service.name}" for service in services if service.load}
    counters = {name: partial(peers.total, source) for name, source in loads.items()}
    archive = plan.path.parent / applications.stack_names(plan).files
    files = archive if plan[applications.COMPOSE] else None
    return Application(
        services, counters, [*loads], [*loads.values()], is_itemised=True, files=files
    )


def refusal(bench: Bench) -> str:
    """Why the engine cannot run the plan's application, if so."""
    return bench.engine.spec.refusal(applications.services(bench.plan))


def load_root(image: str) -> Path:
    """A copy of the image outside any engine, in which its load runs."""
    return paths.LOADS / image


class RunningApplication:
    def __init__(self, bench: Bench, application: Application | None = None) -> None:
        self._bench, self.application = bench, application or of_plan(bench.plan)
        self.ready_s: dict[str, float] = {}  # From its own start.
        self.all_ready_s = 0.0
        self._services, apart = self.application.services, self.application.is_itemised
        self._stand_ins = bench.plan[applications.STAND_INS]
        self.containers = placement.containers(bench.engine, self._services, apart, self._stand_ins)
        self._cleanup = ExitStack()
        self.unmet = [
            f"{name} {said}"
            for name, container in self.containers.items()
            for said in placement.unmet(bench.engine, container)
        ]
        self.lasting = {name: c for name, c in self.containers.items() if not c.service.one_shot}
        self._begun: dict[str, float] = {}
        self._first_processes: dict[str, list[int]] = {}
        self._tallies, self._is_stopped = self.application.tallies or paths.TALLIES, False

    def start(self, when_laid_out: Callable[[], object] = dict) -> None:
        """In their order, each once those that it comes after are ready."""
        self._lay_out()
        when_laid_out()
        for service in self._services:
            self._await_ready(*service.after)
            self._begun[service.name] = time.monotonic()
            self._start(self.containers[service.name])
            if not (service.health.command or service.ready_port or service.ready_log):
                self._await_ready(service.name)
        self._await_ready(*self.containers)

    def settle(self) -> None:
        """From now on health is checked at intervals, and no service may start anew."""
        self._retire_ended()
        for name, container in self.lasting.items():
            if container.service.health.command:
                self._bench.engine.keep_checking(container)
            if container.service.restart:
                self._first_processes[name] = cgroups.own_processes(container)[:1]

    def stop(self) -> None:
        """Once, since the containers of an application's next release have the same names."""
        if self._is_stopped:
            return
        with self._cleanup:
            self._bench.engine.stop(list(self.containers.values()))
            if self.application.is_itemised:
                self._bench.commands.stop_units(*(one.slice for one in self.containers.values()))
        self._is_stopped = True

    def load_options(self) -> list[str]:
        return [f"--load={json.dumps(self._load(one))}" for one in self._services if one.load]

    def await_work(self) -> float:
        """Returns when the last of its senders began."""
        if not wait_for(lambda: all(self.first_messages().values()), self._bench.commands.seconds):
            raise self._diagnose(next(s for s, first in self.first_messages().items() if not first))
        return max(self.first_messages().values(), default=0)

    def first_messages(self) -> dict[str, float]:
        return {name: round(self._tally(name).first_s, 3) for name in self.application.senders}

    def last_work_s(self) -> float | None:
        return min((self._tally(name).last_s for name in self.application.senders), default=None)

    def require_alive(self) -> None:
        if dead := self._dead():
            raise dead

    def processes(self) -> dict[str, Path]:
        """For each image, the folder in /proc of a process that runs in it."""
        found = {}
        for container in self.lasting.values():
            if container.service.image not in found:
                if not (pids := cgroups.own_processes(container)):
                    raise liveness.dead(self._bench, container)
                found[container.service.image] = Path(f"/proc/{pids[0]}")
        return found

    def counters(self) -> dict[str, int]:
        return {name: count() for name, count in self.application.counters.items()}

    def prove(self, work: dict[str, int], since: float) -> None:
        """Raises unless all still run, and each sender has got work done after `since`."""
        for sender in self.application.senders:
            if self._tally(sender).last_s < since:
                raise self._diagnose(sender)
        self.require_alive()
        for name, container in self.lasting.items():
            first = self._first_processes.get(name)
            if first is not None and not set(first) & set(cgroups.own_processes(container)):
                raise liveness.failed(self._bench, container, "has ended and was restarted")
            health = container.service.health
            checks = (self._bench.engine.is_healthy(container) for _ in range(health.retries))
            if health.command and not any(checks):
                raise liveness.failed(self._bench, container, "fails its health check")
        if idle := [name.replace("_", " ") for name, done in work.items() if not done]:
            raise StepFailed.own(
                "no-work", f"there were no {' and no '.join(idle)} during the window"
            )

    def _lay_out(self) -> None:
        """What its containers need of the device, until they stop."""
        commands, enter = self._bench.commands, self._cleanup.enter_context
        in_memory = {
            placement.STACK_FILES / place: options
            for service in self._services
            for place, options in service.tmpfs_volumes
        }
        for folder in in_memory:  # An agent that crashed has left it.
            tmpfs_volumes.unmount(commands, folder)
        if self.application.files:
            unpack(commands, self.application.files, placement.STACK_FILES)
        for folder, options in in_memory.items():
            enter(tmpfs_volumes.mounted(commands, folder, options))
        enter(devices.providing(self._services, self._stand_ins))
        enter(addresses.providing(self._bench.engine, list(self.containers.values())))

    def _retire_ended(self) -> None:
        """Those that may end, and have ended well, are no longer expected to run."""
        for name, container in list(self.lasting.items()):
            if container.service.may_end and self._bench.engine.has_ended_well(container):
                if len(self.lasting) == 1:
                    raise liveness.failed(self._bench, container, "has ended, and no other runs")
                del self.lasting[name]
                self.unmet.append(f"{name} has ended by itself, with status 0")

    def _tally(self, sender: str) -> tally.Count:
        return tally.read(self._tallies, sender)

    def _diagnose(self, sender: str) -> StepFailed:
        # A sender whose peer has only just fallen silent is still waiting for it.
        wait_for(lambda: tally.trouble(self._tallies, sender), PATIENCE_SECONDS)
        trouble = tally.trouble(self._tallies, sender)
        if dead := self._dead():
            return dead
        if trouble and self.application.far_ends:
            # After the colon comes the peer's own answer, in which a database may repeat its token.
            failure = PrivateFailure if self._bench.plan[TOKEN] else StepFailed
            return failure("missing-peer", trouble, trouble.partition(":")[0])
        said = f"the {sender.replace('_', ' of ')} gets nothing done"
        if full := free_space.full_disk(self._bench.engine):
            return StepFailed.own("card-full", f"{full}, and {said}", trouble)
        if not trouble:
            return StepFailed.own("no-work", f"{said}: it gives nothing to count")
        return StepFailed.own("no-work", said, trouble)

    def _dead(self) -> StepFailed | None:
        self._retire_ended()
        gone = (one for one in self.lasting.values() if not self._bench.engine.is_running(one))
        return next((liveness.dead(self._bench, container) for container in gone), None)

    def _start(self, container: Container) -> None:
        try:
            self._bench.engine.start(container)
        except StepFailed as error:
            if container.service.one_shot and error.kind == "command":
                raise liveness.failed(
                    self._bench, container, "did not end well", error.detail
                ) from None
            words = f"the container {container.name} did not start"
            own_words = f"{words}: {error.own_words}"
            raise StepFailed(error.kind, f"{words}: {error.detail}", own_words) from None

    def _await_ready(self, *names: str) -> None:
        for name in (name for name in names if name not in self.ready_s):
            container, service = self.containers[name], self.containers[name].service
            seconds = self._bench.commands.seconds + service.health.start_s
            interval = 0.2 if service.ready_log or service.health.command else 0.02
            if not wait_for(partial(self._is_ready, container), seconds, interval):
                if service.health.command and self._bench.engine.is_running(container):
                    raise liveness.failed(
                        self._bench, container, f"was not healthy within {seconds:.0f} s"
                    )
                raise liveness.dead(self._bench, container)
            self.ready_s[name] = round(time.monotonic() - self._begun[name], 3)
            self.all_ready_s = time.monotonic() - min(self._begun.values())

    def _is_ready(self, container: Container) -> bool:
        engine, service = self._bench.engine, container.service
        if service.one_shot:
            return True
        if service.may_end and (service.ready_port or service.ready_log or service.health.command):
            return engine.has_ended_well(container) or self._answers(container)
        return self._answers(container)

    def _answers(self, container: Container) -> bool:
        engine, service = self._bench.engine, container.service
        port, sign = service.ready_port, service.ready_log
        # At its own address: Docker's proxy accepts before the application does.
        if port and not liveness.port_opens(container.address or host_address("host"), port):
            return False
        if sign and not re.search(sign, engine.log(container, _LOG_LINES), re.M):
            return False
        return not service.health.command or engine.is_healthy(container)

    def _load(self, service: Service) -> dict[str, object]:
        container, every = self.containers[service.name], self.containers.values()
        address = container.address
        if service.ports or not address or any(map(applications.PORT_IN_LOAD.search, service.load)):
            address = host_address("bridge" if address else "host")
        used = {*applications.PORT_IN_LOAD.findall(" ".join(service.load))}
        named = [p for one in every for p in one.service.ports if str(p.published) in used]
        bound = (port.host_address for port in named or container.service.ports[:1])
        if container.address:  # A port may be published on one address alone.
            address = next(filter(None, bound), address)
        # On the host's network nothing is mapped.
        ports = {
            str(port.published): str(port.published if one.address else port.target)
            for one in every
            for port in one.service.ports
        }
        words = (word.replace("{address}", address) for word in service.load)
        return {
            "name": service.name,
            "root": str(load_root(service.image)),
            "command": [
                applications.PORT_IN_LOAD.sub(lambda n: ports[n[1]], word) for word in words
            ],
            "environment": service.environment,
            "count": service.counted,
        }


@contextmanager
def started(
    bench: Bench, application: Application, flash: Flash | None = None
) -> Iterator[RunningApplication]:
    """Yields once every service is ready, and each sender has got work done.

    `flash` gets the laps `start` and `stop`. Each ends in a sync, which a timed start cannot have.
    """
    lap: Callable[[str], object] = flash.lap if flash else str
    with ExitStack() as cleanup:
        if application.far_ends:
            cleanup.enter_context(peers.serving(bench.commands, *application.far_ends))
        placed = RunningApplication(bench, application)
        cleanup.callback(placed.stop)
        placed.start(partial(lap, "before"))
        if options := placed.load_options():
            cleanup.enter_context(peers.serving(bench.commands, *options))
        placed.await_work()
        lap("start")
        yield placed
        lap("running")
    lap("stop")


@contextmanager
def running(
    bench: Bench, warm_up: bool = True, flash: Flash | None = None
) -> Iterator[RunningApplication]:
    """The plan's own application."""
    with started(bench, of_plan(bench.plan), flash) as placed:
        time.sleep(bench.plan[WARMUP_SECONDS] if warm_up else 0)
        placed.settle()
        yield placed
