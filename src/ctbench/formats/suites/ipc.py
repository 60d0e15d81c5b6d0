"""Round trips from a container to the host, over D-Bus, a Unix socket and TCP."""

from ctbench.formats.measuring.metrics import LATENCY, MetricSpec, words
from ctbench.formats.plan import Plan, whole
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

ROUND_TRIPS = whole("ipc.round_trips", 5000, 100, 1_000_000)


def _trip(rank: str, said: str, percent: float) -> MetricSpec:
    fields = {"channel": words(dbus="D-Bus", unix="a Unix socket", tcp="TCP")}
    title = "Round trip over {channel}, " + said
    return MetricSpec("ipc.{channel}." + rank, LATENCY, title, fields, percent)


TRIPS = {
    "p50": _trip("p50", "median", 5),
    "p90": _trip("p90", "90th percentile", 5),
    "p99": _trip("p99", "99th percentile", 10),
    "max": _trip("max", "longest", 25),
}


def seconds(plan: Plan) -> float:
    return plan[ROUND_TRIPS] / 300 + START_AND_STOP_SECONDS


SPEC = SuiteSpec(
    "iteration", seconds, (ROUND_TRIPS,), (*TRIPS.values(),), {8: TRIPS["p50"].at(channel="dbus")}
)
