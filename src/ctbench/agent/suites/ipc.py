"""Round trips from a container to the host, over D-Bus, a Unix socket and TCP."""

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.services import peers, tool_exec
from ctbench.agent.services.containers import shared, workload
from ctbench.agent.tool_results import ToolOutput, ToolResults, own_json
from ctbench.formats.apps.services import Service
from ctbench.formats.engines.native.placement import host_address
from ctbench.formats.results import Reading
from ctbench.formats.suites import ipc
from ctbench.workloads.protocol import BUS_NAME, ECHO_PORT

_SOCKETS = paths.RUNTIME / "sockets"


def measure(bench: Bench) -> Reading:
    found, engine = ToolResults(), bench.engine
    host, echo = host_address(engine.networks[0]), peers.empty_folder(_SOCKETS) / "echo"
    given = Service("ipc", [], mounts=shared(_SOCKETS), bus_names=(BUS_NAME,))
    services = ("--time-service", "--echo", host, "--echo-socket", echo)
    with tool_exec.opened(bench, given) as (shell,), peers.serving(bench.commands, *services):
        for way, address in {"dbus": BUS_NAME, "unix": echo, "tcp": f"{host}:{ECHO_PORT}"}.items():
            printed = ToolOutput([], "no socket crosses into a virtual machine")
            if way == "tcp" or not engine.has_own_kernel:
                command = workload("round_trips", way, address, bench.plan[ipc.ROUND_TRIPS])
                printed = found.run(way, shell, command, own_json, ipc.seconds(bench.plan))
            for rank, metric in ipc.TRIPS.items():
                found.take(metric.at(channel=way), printed, rank)
    return found.reading()
