"""The study's serial logger, TCP server and TCP client run together."""

from ctbench.formats.measuring import metrics, phases
from ctbench.formats.measuring.metrics import CPU_TIME, MetricSpec
from ctbench.formats.plan import Plan, choice, number, private, text, whole
from ctbench.formats.settings import ITERATIONS
from ctbench.formats.suites import SuiteSpec

SIMULATED = "simulated"
SECONDS = whole("workload.seconds", 120, 2, 86_400)
WARMUP_SECONDS = whole("workload.warmup_seconds", 10, 0, 3600)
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
TOKEN = private(
    text("database.token", "", r"[ -~]*", "the token, or in 1.x user:password, in quotes")
)
SETTINGS = (RATE, NETWORK, PORT, BAUD, URL, API, NAME, ORG, TOKEN)

MESSAGES = MetricSpec("workload.messages", metrics.RATE, "Messages")
CPU_EACH = MetricSpec("workload.cpu_per_message", CPU_TIME, "CPU per message", decides=70)
CPU_EXTRA = MetricSpec("workload.cpu_per_extra_message", CPU_TIME, "CPU for each further message")
ENERGY_EACH = MetricSpec(
    "workload.energy_per_message", phases.ENERGY_EACH, "Energy per message", decides=140
)
_DECIDING = {
    phases.CORRECTED.name: 50,
    phases.CPU.name: 60,
    phases.WRITTEN.name: 110,
    phases.POWER.name: 130,
}
_WINDOW = phases.metrics_of("workload", "", _DECIDING, phases.WITH_APPLICATION)

START_AND_STOP_SECONDS = 10


def seconds(plan: Plan) -> float:
    watching = phases.seconds_under_load(plan[SECONDS], plan[ITERATIONS])
    return watching + plan[WARMUP_SECONDS] + START_AND_STOP_SECONDS


SPEC = SuiteSpec(
    "iteration",
    seconds,
    (SECONDS, WARMUP_SECONDS, *SETTINGS),
    (*_WINDOW, MESSAGES, CPU_EACH, CPU_EXTRA, ENERGY_EACH),
    energy_each=ENERGY_EACH,
)
