"""The plan's keys that belong to no one suite."""

from ctbench.formats.measuring.markers import DEFAULT_CHIP_SECONDS, MIN_CHIP_SECONDS
from ctbench.formats.measuring.sensors import CHIPS
from ctbench.formats.plan import choice, flag, number, text, whole

BOOTS = whole("boots", 5, 1, 1000)
ITERATIONS = whole("iterations", 3, 1, 1000)
LABEL = text("label", "", r".{0,200}", "one line of text, in quotes")
RETRIES = whole("retries", 3, 0, 100)
DEADLINE = whole("deadline_seconds", 120, 5, 3600)
POWER_OFF = flag("power_off", True)
HARDENED = flag("hardened", False)
SEED = whole("shootout.seed", 0, 0, 2**32 - 1)

GOVERNOR = choice(
    "board.governor",
    "auto",
    ("auto", "unchanged", "conservative", "ondemand", "performance", "powersave", "schedutil"),
)
COOL_SECONDS = whole("board.cool_seconds", 120, 0, 3600)
COOL_CELSIUS = number("board.cool_celsius", 60, 0, 120)

MARKERS = flag("power.markers", False)
CHIP_SECONDS = number("power.chip_seconds", DEFAULT_CHIP_SECONDS, MIN_CHIP_SECONDS, 30)
SENSOR = flag("power.sensor", False)
CHIP = choice("power.chip", "", ("", *CHIPS))
SHUNT = number("power.shunt_milliohm", 0, 0, 10_000)

ALL = (
    *(BOOTS, ITERATIONS, LABEL, RETRIES, DEADLINE, POWER_OFF, HARDENED, SEED),
    *(GOVERNOR, COOL_SECONDS, COOL_CELSIUS),
    *(MARKERS, CHIP_SECONDS, SENSOR, CHIP, SHUNT),
)
