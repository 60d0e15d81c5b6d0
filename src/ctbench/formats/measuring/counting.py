"""Counted time: QEMU advances the guest's clock by its instructions, so CPU time is a count."""

from ctbench.formats.results import Value

PER_SECOND = 10**9
# The card's serial number tells the guest. Calibration then checks the rate.
CARD_SERIAL = "ctbench-counted"

INSTRUCTIONS = "M instructions"
# For each unit of CPU cost, what it becomes, and the factor. Such a guest has one core.
UNITS = {"ms": (INSTRUCTIONS, PER_SECOND / 1e9), "%": (f"{INSTRUCTIONS}/s", PER_SECOND / 1e8)}


def in_instructions(value: Value) -> Value:
    if value["kind"] != "cpu":
        return value
    unit, factor = UNITS[value["unit"]]
    counted: Value = {**value, "unit": unit}
    if "value" in value:
        counted["value"] = round(value["value"] * factor, 4)
    return counted
