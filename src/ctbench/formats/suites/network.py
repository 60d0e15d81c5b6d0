"""iperf3 and netperf from containers in host and bridge mode, to a peer and to each other."""

from ctbench.formats.measuring.metrics import LATENCY, Measure, MetricSpec, words
from ctbench.formats.plan import Plan, choices, text, whole, wholes
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

PEER = text("network.peer", "", r"(\d{1,3}(\.\d{1,3}){3})?", 'an address such as "192.0.2.10"')
MODES = choices("network.modes", ["host", "bridge"], ("host", "bridge"))
TESTS = choices("network.tests", ["iperf3", "streams", "latency"], ("iperf3", "streams", "latency"))
SECONDS = whole("network.seconds", 10, 1, 3600)
CONTAINERS = wholes("network.containers", [1, 2, 3, 4], 1, 16)
MESSAGE_BYTES = wholes("network.message_bytes", [64, 1024], 1, 65_000)

PROTOCOLS = words(tcp="TCP", udp="UDP")
WAYS = words(up="from the container", down="to the container", between="between containers")
COUNTERS = words("cycles", "page_faults", "context_switches", "migrations")
_WORDS = {
    "mode": words(host="host network", bridge="bridge"),
    "protocol": PROTOCOLS,
    "way": WAYS,
    "counter": COUNTERS,
}


def _metric(name: str, measure: Measure, title: str, percent: float = 5) -> MetricSpec:
    return MetricSpec("network.{mode}." + name, measure, title, _WORDS, percent)


_SPEED, _EVENTS = Measure("Mbit/s"), Measure("1/s", "count", "lower")
_STREAM = "{protocol}_stream_{size}.{n}_containers"
_OF_STREAM = "{protocol} stream of {size} B, {mode}, {n} containers"
THROUGHPUT = _metric("{protocol}_{way}", _SPEED, "{protocol} {way}, {mode}")
LOSS = _metric("udp_{way}_loss", Measure("%", "rate", "lower"), "UDP loss {way}, {mode}")
LOSS = LOSS._replace(least=0.5)
ROUND_TRIP = _metric("{protocol}_latency", LATENCY, "{protocol} latency, {mode}")
STREAM = _metric(_STREAM, _SPEED, _OF_STREAM)
COUNTER = _metric(_STREAM + ".{counter}", _EVENTS, _OF_STREAM + ": {counter}", 10)
PEER_USED = "network peer"


def seconds(plan: Plan) -> float:
    streams = len(plan[MESSAGE_BYTES]) * len(plan[CONTAINERS])
    runs = {"iperf3": len(WAYS), "streams": streams, "latency": 1}
    each = len(PROTOCOLS) * sum(runs[test] for test in plan[TESTS]) * (plan[SECONDS] + 2)
    return len(plan[MODES]) * (each + max(plan[CONTAINERS]) * START_AND_STOP_SECONDS)


SPEC = SuiteSpec(
    "iteration",
    seconds,
    (PEER, MODES, TESTS, SECONDS, CONTAINERS, MESSAGE_BYTES),
    (THROUGHPUT, LOSS, ROUND_TRIP, STREAM, COUNTER),
    {
        4: THROUGHPUT.at(mode="bridge", protocol="tcp", way="up"),
        5: ROUND_TRIP.at(mode="bridge", protocol="tcp"),
        9: STREAM.at(mode="bridge", protocol="tcp"),
        10: STREAM.at(mode="bridge", protocol="udp"),
    },
)
