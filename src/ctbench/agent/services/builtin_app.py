"""The study's three workloads and their peers, as an application that is built in."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments.flash import Flash
from ctbench.agent.services import applications, peers
from ctbench.agent.services.applications import Application, RunningApplication
from ctbench.agent.services.containers import shared, workload
from ctbench.formats import boards
from ctbench.formats.apps.services import Network, Service
from ctbench.formats.engines.native.placement import host_address, own_address
from ctbench.formats.plan import Plan
from ctbench.formats.suites.workload import (
    API,
    BAUD,
    NAME,
    NETWORK,
    ORG,
    PORT,
    RATE,
    SIMULATED,
    TOKEN,
    URL,
)
from ctbench.workloads.protocol import BUS_NAME

NO_VM = "the logger needs the host's serial port and D-Bus, which a virtual machine cannot have"
SINK_TALLY = "database_writes"

_LOG = paths.WORKLOAD_LOG
# On a command line, the token would show in logs and results.
_TOKEN_FILE = paths.RUNTIME / "secret/token"
_SINK_PORT = 18086  # Not 8086, where a real InfluxDB may be.
_LONGEST_PAUSE_SECONDS = 5


def application(bench: Bench) -> Application:
    plan, mode = bench.plan, network(bench)
    far_ends = ["--time-service", f"--baud={plan[BAUD]}"]
    # A real server is known only by its answers.
    tallies = {"dbus_calls": "dbus_calls", "database_writes": "client"}
    if plan[PORT] == SIMULATED:
        far_ends += [f"--simulate-serial={paths.SERIAL_LINK}"]
        tallies["serial_replies"] = "serial_replies"
    if plan[URL] == SIMULATED:
        far_ends += sink_options(mode)
        tallies["database_writes"] = SINK_TALLY
    counters = {name: partial(peers.total, source) for name, source in tallies.items()}
    return Application(
        _services(plan, mode),
        {**counters, "logged_lines": _line_counter(_LOG)},
        ("logged_lines", "database_writes"),
        ("logger", "client"),
        far_ends,
        _LONGEST_PAUSE_SECONDS + (1 / plan[RATE] if plan[RATE] else 0),
    )


@contextmanager
def running(bench: Bench, flash: Flash | None = None) -> Iterator[RunningApplication]:
    """Yields once the logger and the client have each got a message through."""
    port = bench.plan[PORT]
    if port != SIMULATED and not Path(port).is_char_device():
        usual = f"on a {boards.PI_4.name} it is {boards.PI_4.serial_port}"
        raise StepFailed.own("missing-peer", f"this board has no serial port {port}; {usual}")
    for file in (_LOG, _TOKEN_FILE):
        peers.empty_folder(file.parent)
        file.touch(mode=0o600)
    _TOKEN_FILE.write_text(bench.plan[TOKEN])
    paths.SERIAL_LINK.unlink(missing_ok=True)
    try:
        if port != SIMULATED:
            paths.SERIAL_LINK.symlink_to(port)
        with applications.started(bench, application(bench), flash) as placed:
            yield placed
    finally:
        paths.SERIAL_LINK.unlink(missing_ok=True)


def network(bench: Bench) -> Network:
    return bench.engine.network(bench.plan[NETWORK])


def sink_options(mode: Network) -> list[str]:
    return ["--sink", host_address(mode), f"--sink-port={_SINK_PORT}"]


def sink_url(mode: Network) -> str:
    return f"http://{host_address(mode)}:{_SINK_PORT}"


def _services(plan: Plan, mode: Network) -> list[Service]:
    reach = f"--address={own_address(mode, 1) or host_address(mode)}"
    pace = (f"--rate={plan[RATE]}", f"--tallies={paths.TALLIES}")
    database = (
        *(f"--url={_database_url(plan, mode)}", f"--api={plan[API]}"),
        *(f"--name={plan[NAME]}", f"--org={plan[ORG]}", f"--token-file={_TOKEN_FILE}"),
    )
    port = (f"--port={paths.SERIAL_LINK}", f"--baud={plan[BAUD]}", f"--log={_LOG}")
    return [
        Service(
            "logger",
            workload("serial_logger", *port, *pace),
            network=mode,
            mounts=shared(paths.TALLIES, paths.VOLUME),
            devices=((str(paths.SERIAL_LINK), str(paths.SERIAL_LINK)),),
            bus_names=(BUS_NAME,),
        ),
        Service("server", workload("tcp_server", reach), network=mode),
        Service(
            "client",
            workload("tcp_client", reach, *database, *pace),
            network=mode,
            mounts=shared(paths.TALLIES, _TOKEN_FILE.parent),
        ),
    ]


def _database_url(plan: Plan, mode: Network) -> str:
    if plan[URL] == SIMULATED:
        return sink_url(mode)
    # Looked up here, since a container may have no resolver.
    name = plan[URL].split("/")[2].partition(":")[0]
    try:
        return plan[URL].replace(f"//{name}", f"//{socket.gethostbyname(name)}", 1)
    except OSError as error:
        remedy = "give the database's numeric address"
        raise StepFailed.own("missing-peer", f"{name}: {error.strerror}; {remedy}") from None


def _line_counter(log: Path) -> Callable[[], int]:
    """Reads only what is new, a piece at a time."""
    lines = offset = 0

    def count() -> int:
        nonlocal lines, offset
        with log.open("rb") as file:
            file.seek(offset)
            lines += sum(piece.count(b"\n") for piece in iter(partial(file.read, 1 << 16), b""))
            offset = file.tell()
        return lines

    return count
