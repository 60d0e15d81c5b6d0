"""`ctbench-peer`: plays the study's PC, on another computer or on the device itself."""

import json
import queue
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ctbench.agent.peer import echo, load, network, serial_peer
from ctbench.agent.peer.sink import Sink
from ctbench.formats.command_line import CommandLine, Option
from ctbench.workloads.tally import Tally

Service = Callable[[], object]

_agents = partial(Option, group="used by the agent")
_COMMAND_LINE = CommandLine(
    "ctbench-peer",
    "Answer a board's serial logger or network suite, or stand in for InfluxDB.",
    "ctbench-peer --serial /dev/ttyUSB0",
    [
        Option("serial", "PORT", "answer on this port, such as /dev/ttyUSB0 or COM3"),
        Option("baud", "BAUD", "default: %(default)s", int, 9600),
        Option("sink", "ADDRESS", "acknowledge writes on this address of this computer"),
        Option("sink-port", "PORT", "default: %(default)s", int, 8086),
        Option("network", "ADDRESS", "run iperf3's and netperf's servers on this address"),
        _agents("simulate-serial", "LINK", "answer on a new pseudo-terminal", Path),
        _agents("time-service", "", "tell the time on the D-Bus system bus"),
        _agents("echo", "ADDRESS", "echo on this address, and on --echo-socket"),
        _agents("echo-socket", "PATH", convert=Path),
        _agents("releases", "DIR", "serve updates from this folder", Path),
        _agents("drop-link-at", "BYTES", "drop the link to the updates once", int, 0),
        _agents("load", "JSON", "run a load", json.loads, repeats=True),
        _agents("tallies", "DIR", "keep the counts of work in this folder", Path),
    ],
)


def main() -> int:
    args = _COMMAND_LINE.parse()
    tallies: dict[str, Tally] = {}

    def tally(name: str) -> Tally:
        return tallies.setdefault(name, Tally(args.tallies, name))

    services: list[Service] = []
    try:
        if args.serial:
            services.append(serial_peer.on_port(args.serial, args.baud, tally("serial_replies")))
        elif args.simulate_serial:
            link = args.simulate_serial
            services.append(serial_peer.simulated(link, args.baud, tally("serial_replies")))
        if args.sink:
            sink = Sink(args.sink, args.sink_port, tally("database_writes"))
            services.append(lambda: sink.serve_forever(poll_interval=3600))
        if args.time_service:
            from ctbench.agent.peer import time_service  # Linux only.

            services.append(time_service.on_system_bus(tally("dbus_calls")))
        if args.network:
            services += network.on_address(args.network)
        if args.echo:
            services += [echo.on_tcp(args.echo), echo.on_socket(args.echo_socket)]
        if args.releases:
            from ctbench.agent.peer import releases  # Only an update pays for its memory.

            services += releases.from_folder(args.releases, args.tallies, args.drop_link_at)
        services += [load.started(one, tally(f"load_{one['name']}")) for one in args.load]
    except (OSError, OverflowError, ValueError) as error:
        remedy = "Check that it exists, that you may use it, and that no other program does."
        print(f"Error: {error}\n{remedy}", file=sys.stderr)
        sys.exit(2)
    if not services:
        _COMMAND_LINE.refuse("name at least one of --serial, --sink and --network")

    Tally(args.tallies, "peers_ready").add()
    print("Answering; Ctrl-C ends.", file=sys.stderr)
    status = _serve(services)
    for name, one in tallies.items():
        print(f"{name.replace('_', ' ')}: {one.count.total}")
    return status


def _serve(services: list[Service]) -> int:
    """Until Ctrl-C, or until one of them fails."""
    errors: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
    threading.excepthook = lambda failed: errors.put(failed.exc_value)
    for service in services:
        threading.Thread(target=service, daemon=True).start()
    try:
        while True:
            try:
                # Windows delivers no Ctrl-C to a wait without end.
                print(f"Error: {errors.get(timeout=2)}", file=sys.stderr)
            except queue.Empty:
                continue
            return 1
    except KeyboardInterrupt:
        return 0
