"""Apache under ab and MariaDB under sysbench, each loaded from a second container."""

from ctbench.formats.measuring.metrics import RATE, MetricSpec
from ctbench.formats.plan import Plan, whole, wholes
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

CLIENTS = wholes("apps.clients", [100, 200, 300], 1, 1000)
REQUESTS = whole("apps.requests", 5000, 10, 10_000_000)
ROWS = wholes("apps.rows", [100_000], 100, 100_000_000)
THREADS = wholes("apps.threads", [1, 2, 4], 1, 128)
SECONDS = whole("apps.seconds", 30, 1, 3600)

APACHE = MetricSpec("apps.apache.{n}_clients", RATE, "Apache, {n} clients", percent=5)
MARIADB = MetricSpec(
    "apps.mariadb.{rows}_rows.{n}_threads", RATE, "MariaDB, {rows} rows, {n} threads", percent=5
)

# Allowances.
REQUESTS_A_SECOND = 500
ROWS_A_SECOND = 2000


def seconds(plan: Plan) -> float:
    apache = len(plan[CLIENTS]) * plan[REQUESTS] / REQUESTS_A_SECOND
    running = len(plan[ROWS]) * len(plan[THREADS]) * plan[SECONDS]
    return apache + sum(plan[ROWS]) / ROWS_A_SECOND + running + 6 * START_AND_STOP_SECONDS


_KEYS = (CLIENTS, REQUESTS, ROWS, THREADS, SECONDS)
SPEC = SuiteSpec("iteration", seconds, _KEYS, (APACHE, MARIADB), {6: APACHE, 7: MARIADB})
