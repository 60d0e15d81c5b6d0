"""iperf3 and netperf from containers in host and bridge mode, to a peer and to each other."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import product

from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import counters
from ctbench.agent.services import liveness, loopback, peers, tool_exec
from ctbench.agent.services.tool_exec import Shell
from ctbench.agent.tool_results import ToolOutput, ToolResults
from ctbench.formats.apps.services import Network
from ctbench.formats.engines.native.placement import host_address
from ctbench.formats.results import Reading
from ctbench.formats.suites import network
from ctbench.parsers import iperf3, netperf
from ctbench.workloads.protocol import IPERF_PORT, NETPERF_PORT

_BETWEEN_PORT = IPERF_PORT + 1
_LOOPBACK = "127.0.0.2/8"


class _Mode:
    """The tests of one network mode. With no shells, every value is missing for `obstacle`."""

    def __init__(
        self,
        bench: Bench,
        found: ToolResults,
        mode: str,
        peer: str,
        opened: list[Shell],
        obstacle: str,
    ) -> None:
        self._bench, self._found, self._mode, self._peer = bench, found, mode, peer
        self._shells, self._obstacle, self._seconds = opened, obstacle, bench.plan[network.SECONDS]

    def iperf3(self) -> None:
        no_server = self._start_iperf3(self._shells[1]) if self._shells else ""
        for protocol, direction in product(network.PROTOCOLS, network.WAYS):
            name, printed = f"{protocol}_{direction}", ToolOutput([], self._obstacle)
            if no_server and direction == "between":
                printed = ToolOutput([], no_server)
            elif self._shells:
                command, title = self._iperf3(protocol, direction), f"{self._mode} {name}"
                printed = self._found.run(
                    title, self._shells[0], command, iperf3.parse, self._seconds
                )
            fields = {"mode": self._mode, "protocol": protocol, "way": direction}
            self._found.take(network.THROUGHPUT.at(**fields), printed, ".throughput", scale=1e-6)
            if protocol == "udp":
                self._found.take(network.LOSS.at(**fields), printed, ".loss")

    def streams(self) -> None:
        plan = self._bench.plan
        for protocol, size, count in product(
            network.PROTOCOLS, plan[network.MESSAGE_BYTES], plan[network.CONTAINERS]
        ):
            name = f"{protocol}_stream_{size}.{count}_containers"
            with counters.per_second() as rates:
                each = self._netperf(name, count, f"{protocol}_stream", "-m", str(size))
            fields = {"mode": self._mode, "protocol": protocol, "size": size, "n": count}
            stream, values = network.STREAM.at(**fields), self._found.values
            speeds = [printed.pick(".throughput", stream.measure) for printed in each]
            gap = next((one["missing"] for one in speeds if "missing" in one), "")
            values |= stream.lacking(gap) if gap else stream.of(sum(v["value"] for v in speeds))
            for event in network.COUNTERS:
                metric = network.COUNTER.at(counter=event, **fields)
                reason = gap or ("" if event in rates else "this kernel or CPU does not count them")
                values |= metric.lacking(reason) if reason else metric.of(rates[event])

    def latency(self) -> None:
        for protocol in network.PROTOCOLS:
            (printed,) = self._netperf(f"{protocol}_latency", 1, f"{protocol}_rr")
            self._found.take(
                network.ROUND_TRIP.at(mode=self._mode, protocol=protocol), printed, ".latency"
            )

    def _start_iperf3(self, server: Shell) -> str:
        """Returns the reason if it does not start."""
        command = ["iperf3", "-s", "-B", server.address, "-p", str(_BETWEEN_PORT)]
        if error := server.leave_running(command).error:
            return error
        if server.listens_on(_BETWEEN_PORT):
            return ""
        return f"iperf3's server did not start: {self._bench.engine.log(server.container)[-300:]}"

    def _iperf3(self, protocol: str, direction: str) -> list[str]:
        between = (self._shells[1].address, _BETWEEN_PORT)
        address, port = between if direction == "between" else (self._peer, IPERF_PORT)
        command = ["iperf3", "-c", address, "-p", str(port), "-t", str(self._seconds), "-J", "-i0"]
        if direction == "down":
            command.append("-R")
        return [*command, "-u", "-b0"] if protocol == "udp" else command

    def _netperf(self, name: str, count: int, test: str, *options: str) -> list[ToolOutput]:
        """From that many containers at once."""
        command = ["netperf", "-H", self._peer, "-t", test.upper(), "-l", str(self._seconds)]
        for shell in self._shells[:count]:
            # Without -R, netperf will not route UDP.
            shell.begin([*command, "--", "-R", "1", *options], self._seconds)
        return [
            self._found.finish(f"{self._mode} {name} {number}", shell, netperf.parse)
            for number, shell in enumerate(self._shells[:count], start=1)
        ] or [ToolOutput([], self._obstacle)]


def measure(bench: Bench) -> Reading:
    plan, found = bench.plan, ToolResults()
    if plan[network.PEER] and not all(
        liveness.port_opens(plan[network.PEER], p) for p in (IPERF_PORT, NETPERF_PORT)
    ):
        remedy = f"there, run: ctbench-peer --network {plan[network.PEER]}"
        raise StepFailed.own("missing-peer", f"{plan[network.PEER]} does not answer; {remedy}")
    modes: tuple[Network, ...] = ("host", "bridge")
    for mode in (mode for mode in modes if mode in plan[network.MODES]):
        with ExitStack() as cleanup:
            peer, opened = plan[network.PEER] or host_address(mode), []
            if mode in bench.engine.networks:
                cleanup.enter_context(_second_loopback_address(bench.commands))
                count = max(2, *plan[network.CONTAINERS]) if "streams" in plan[network.TESTS] else 2
                opened = cleanup.enter_context(tool_exec.opened(bench, network=mode, count=count))
                if not plan[network.PEER]:
                    cleanup.enter_context(peers.serving(bench.commands, "--network", peer))
            lacking = f"{bench.engine.name} has no {mode} network"
            tests = _Mode(bench, found, mode, peer, opened, lacking)
            for test in plan[network.TESTS]:
                getattr(tests, test)()
    if bench.engine.name == "baseline":
        found.compare_with("network.bridge.", "network.host.")
    reading = found.reading()
    peer = plan[network.PEER] or "none: between the host and its containers"
    reading["facts"] = {network.PEER_USED: peer}
    return reading


@contextmanager
def _second_loopback_address(commands: Commands) -> Iterator[None]:
    """On a board whose only address is 127.0.0.1, netperf cannot look up even that one."""
    loopback.add(commands, _LOOPBACK)
    try:
        yield
    finally:
        loopback.remove(commands, _LOOPBACK)
