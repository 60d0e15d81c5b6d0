"""Memory bandwidth: STREAM's four kernels, and mbw's three ways to copy."""

from ctbench.formats.measuring.metrics import Measure, MetricSpec, words
from ctbench.formats.plan import Plan, whole
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

STREAM_ELEMENTS = whole("memory.stream_elements", 10_000_000, 10_000, 100_000_000)
MBW_MIB = whole("memory.mbw_mib", 100, 1, 4096)
REPEATS = whole("memory.repeats", 10, 2, 100)

KERNELS = words("copy", "scale", "add", "triad")
METHODS = words("memcpy", "dumb", mcblock="block")
STREAM = MetricSpec(
    "memory.stream.{kernel}", Measure("MB/s"), "STREAM {kernel}", {"kernel": KERNELS}
)
MBW = MetricSpec("memory.mbw.{method}", Measure("MiB/s"), "mbw {method}", {"method": METHODS})


def seconds(plan: Plan) -> float:
    moved_mib = 80 * plan[STREAM_ELEMENTS] / 2**20 + 3 * plan[MBW_MIB]
    return plan[REPEATS] * moved_mib / 1000 + START_AND_STOP_SECONDS


_KEYS = (STREAM_ELEMENTS, MBW_MIB, REPEATS)
SPEC = SuiteSpec("iteration", seconds, _KEYS, (STREAM, MBW), {2: STREAM.at(kernel="triad")})
