"""The flash that the system and the engine's store take."""

from ctbench.formats.measuring.metrics import STORAGE, MetricSpec
from ctbench.formats.suites import SuiteSpec

STORE = MetricSpec("storage.store", STORAGE, "Storage of the payload")
SYSTEM = MetricSpec("storage.system", STORAGE, "Storage of the system")
TOTAL = MetricSpec("storage.total", STORAGE, "Storage", decides=120)
PAYLOAD = MetricSpec("storage.payload", STORAGE, "Storage of ctbench's payload beside yours")

SPEC = SuiteSpec("end", lambda _: 5, (), (STORE, SYSTEM, TOTAL, PAYLOAD))
