"""Starts the study's three workloads with their peers, and proves that they did their work."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ctbench.agent import census, paths, peers
from ctbench.agent.bench import Bench
from ctbench.agent.containers import (
    PYTHON,
    Container,
    Network,
    host_address,
    own_address,
    shared,
    workload,
)
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.formats.plan import choice, number, text, whole
from ctbench.workloads import tally
from ctbench.workloads.protocol import BUS_NAME, PATIENCE_SECONDS

SIMULATED = "simulated"

RATE = number("workload.rate", 20, 0, 100_000)
NETWORK = choice("workload.network", "bridge", ("bridge", "host"))
PORT = text("serial.port", SIMULATED, r"simulated|/dev/[\w/.-]+", '"simulated" or a port in /dev')
BAUD = whole("serial.baud", 9600, 50, 4_000_000)
URL = text(
    "database.url",
    SIMULATED,
    r"simulated|http://[\w.-]+(:\d{1,5})?(/[\w./-]*)?",
    '"simulated" or an address such as "http://192.0.2.10:8086" (not https)',
)
API = whole("database.api", 1, 1, 3)
NAME = text(
    "database.name", "rpidb", r"[^\x00-\x1f]+", "the database's or bucket's name, in quotes"
)
ORG = text("database.org", "", r"[^\x00-\x1f]*", "the organisation's name, in quotes")
TOKEN = text("database.token", "", r"[ -~]*", "the token, or in 1.x user:password, in quotes")
SETTINGS = (RATE, NETWORK, PORT, BAUD, URL, API, NAME, ORG, TOKEN)

START_AND_STOP_SECONDS = 10
NO_VM = "the logger needs the host's serial port and D-Bus, which a virtual machine cannot have"

_LOG = paths.VOLUME / "logfile.txt"
_TOKEN_FILE = paths.TALLIES / "token"
_SINK_PORT = 18086  # Not 8086, where a real InfluxDB may be.
_SENDERS = ("logger", "client")
_LONGEST_PAUSE_SECONDS = 5


class Workloads:
    programs = (PYTHON,)

    def __init__(self, bench: Bench) -> None:
        self._bench, self._plan = bench, bench.plan
        self._host = host_address(network(bench))
        self.containers = self._containers()
        self.unmet = [
            f"the {one.name} {said}" for one in self.containers for said in bench.engine.unmet(one)
        ]

    def peer_options(self) -> list[str]:
        options = ["--time-service", f"--baud={self._plan[BAUD]}"]
        if self._plan[PORT] == SIMULATED:
            options += [f"--simulate-serial={paths.SERIAL_LINK}"]
        if self._plan[URL] == SIMULATED:
            options += ["--sink", self._host, f"--sink-port={_SINK_PORT}"]
        return options

    def await_first_messages(self) -> None:
        if not wait_for(lambda: all(self.first_messages().values()), self._bench.commands.seconds):
            raise self._diagnose(next(s for s, first in self.first_messages().items() if not first))

    def first_messages(self) -> dict[str, float]:
        return {sender: round(peers.count(sender).first_s, 3) for sender in _SENDERS}

    def counters(self) -> dict[str, int]:
        """As near to the far end as can be seen: a real server is known only by its answers."""
        names = {"dbus_calls": "dbus_calls", "database_writes": "client"}
        if self._plan[URL] == SIMULATED:
            names["database_writes"] = "database_writes"
        if self._plan[PORT] == SIMULATED:
            names["serial_replies"] = "serial_replies"
        counts = {name: peers.count(source).total for name, source in names.items()}
        return counts | {"log_bytes": _LOG.stat().st_size}

    def prove(self, before: dict[str, int], after: dict[str, int]) -> dict[str, int]:
        """The work between two readings of the counters; raises unless it lasted to the end."""
        work = {name: after[name] - before[name] for name in after}
        with _LOG.open("rb") as log:
            log.seek(before["log_bytes"])
            work["logged_lines"] = log.read(work.pop("log_bytes")).count(b"\n")
        pause = _LONGEST_PAUSE_SECONDS + (1 / self._plan[RATE] if self._plan[RATE] else 0)
        for sender in _SENDERS:
            if time.monotonic() - peers.count(sender).last_s > pause:
                raise self._diagnose(sender)
        if dead := self._dead():
            raise dead
        if idle := [name.replace("_", " ") for name, done in work.items() if not done]:
            raise StepFailed("no-work", f"there were no {' and no '.join(idle)} during the window")
        return work

    def _diagnose(self, sender: str) -> StepFailed:
        # A sender whose peer has only just fallen silent is still waiting for it.
        wait_for(lambda: tally.trouble(paths.TALLIES, sender), PATIENCE_SECONDS)
        if dead := self._dead():
            return dead
        if trouble := tally.trouble(paths.TALLIES, sender):
            return StepFailed("missing-peer", trouble)
        return StepFailed("no-work", f"the {sender} runs, but gets nothing done")

    def _dead(self) -> StepFailed | None:
        alive = [process.command for process in census.processes()]
        for container in self.containers:
            if container.command not in alive:
                log = self._bench.engine.log(container)[-600:]
                return StepFailed("dead-container", f"the {container.name} is not running: {log}")
        return None

    def _containers(self) -> list[Container]:
        plan = self._plan
        server, client, logger = (own_address(network(self._bench), n) for n in range(3))
        reach = f"--address={server or self._host}"
        pace = (f"--rate={plan[RATE]}", f"--tallies={paths.TALLIES}")
        database = (
            *(f"--url={self._database_url()}", f"--api={plan[API]}", f"--name={plan[NAME]}"),
            *(f"--org={plan[ORG]}", f"--token-file={_TOKEN_FILE}"),
        )
        port = (f"--port={paths.SERIAL_LINK}", f"--baud={plan[BAUD]}", f"--log={_LOG}")
        return [
            Container(
                "logger",
                workload("serial_logger", *port, *pace),
                logger,
                folders=shared(paths.TALLIES, paths.VOLUME),
                devices=(paths.SERIAL_LINK,),
                bus_names=(BUS_NAME,),
            ),
            Container("server", workload("tcp_server", reach), server),
            Container(
                "client",
                workload("tcp_client", reach, *database, *pace),
                client,
                shared(paths.TALLIES),
            ),
        ]

    def _database_url(self) -> str:
        if self._plan[URL] == SIMULATED:
            return f"http://{self._host}:{_SINK_PORT}"
        # Looked up here, since a container may have no resolver.
        name = self._plan[URL].split("/")[2].partition(":")[0]
        try:
            return self._plan[URL].replace(f"//{name}", f"//{socket.gethostbyname(name)}", 1)
        except OSError as error:
            remedy = "give the database's numeric address"
            raise StepFailed("missing-peer", f"{name}: {error.strerror}; {remedy}") from None


@contextmanager
def running(bench: Bench) -> Iterator[Workloads]:
    """Yields once the logger and the client have each got a message through."""
    workloads, port = Workloads(bench), bench.plan[PORT]
    peers.empty_folder(paths.VOLUME)
    _LOG.touch()
    paths.SERIAL_LINK.unlink(missing_ok=True)
    if port != SIMULATED and not Path(port).is_char_device():
        raise StepFailed("missing-peer", f"this board has no serial port {port}")
    with ExitStack() as cleanup:
        cleanup.callback(paths.SERIAL_LINK.unlink, missing_ok=True)
        if port != SIMULATED:
            paths.SERIAL_LINK.symlink_to(port)
        cleanup.enter_context(peers.serving(bench.commands, *workloads.peer_options()))
        # On a command line, it would show in logs and results.
        _TOKEN_FILE.touch(mode=0o600)
        _TOKEN_FILE.write_text(bench.plan[TOKEN])
        cleanup.callback(bench.engine.stop, workloads.containers)
        for container in workloads.containers:
            bench.engine.start(container)
        workloads.await_first_messages()
        yield workloads


def network(bench: Bench) -> Network:
    return bench.engine.network(bench.plan[NETWORK])
