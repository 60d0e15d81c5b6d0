"""The flash that the system and the engine's store take."""

from ctbench.formats.measuring.metrics import STORAGE, Quantity
from ctbench.formats.suites import Description

STORE = Quantity("storage.store", STORAGE, "Storage of the payload")
SYSTEM = Quantity("storage.system", STORAGE, "Storage of the system")
TOTAL = Quantity("storage.total", STORAGE, "Storage", decides=120)
PAYLOAD = Quantity("storage.payload", STORAGE, "Storage of ctbench's payload beside yours")

DESCRIPTION = Description("end", lambda _: 5, (), (STORE, SYSTEM, TOTAL, PAYLOAD))
