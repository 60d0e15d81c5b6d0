"""sysbench's primes at several thread counts, and digits of pi."""

from ctbench.formats.measuring.metrics import ELAPSED, RATE, MetricSpec
from ctbench.formats.plan import Plan, whole, wholes
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

THREADS = wholes("cpu.threads", [1, 2, 3, 4], 1, 256)
SECONDS = whole("cpu.seconds", 10, 1, 3600)
MAX_PRIME = whole("cpu.max_prime", 32_000, 100, 10_000_000)
PI_DIGITS = whole("cpu.pi_digits", 100_000, 1000, 10_000_000)

SYSBENCH = MetricSpec("cpu.sysbench.{n}_threads", RATE, "sysbench CPU, {n} threads")
PI = MetricSpec("cpu.pi", ELAPSED, "Time for digits of pi")


def pi_seconds(plan: Plan) -> float:
    """An allowance. Twice the digits take at most four times as long."""
    return 3 * (plan[PI_DIGITS] / 100_000) ** 2


def seconds(plan: Plan) -> float:
    return len(plan[THREADS]) * plan[SECONDS] + pi_seconds(plan) + START_AND_STOP_SECONDS


_KEYS = (THREADS, SECONDS, MAX_PRIME, PI_DIGITS)
SPEC = SuiteSpec("iteration", seconds, _KEYS, (SYSBENCH, PI), {1: SYSBENCH, 11: PI})
