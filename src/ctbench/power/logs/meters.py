"""The habits of particular meters' programs, which their headers do not tell."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ctbench.formats.errors import InputError
from ctbench.power.logs.columns import Column

# Of the logs that `ctbench power record` writes.
FORMAT = 1

_SAMPLE_RATE = re.compile(r"^; Samplerate: (\d+(?:\.\d+)?) ([kM]?)Hz", re.M)
_RESOLUTION = re.compile(r"^\W*Resolution: (\d+(?:\.\d+)?(?:e[+-]\d+)?) mW", re.M)
_OWN_FORMAT = re.compile(r"ctbench power record, format (\d+)")
_HERTZ = {"": 1, "k": 1e3, "M": 1e6}


@dataclass(frozen=True)
class Meter:
    name: str
    # Samples are stamped by the computer as their packet arrives, so late by up to this much.
    jitter_s: float = 0.0
    # Columns without a unit are known to hold s, V, A and W.
    in_si_units: bool = False
    # Whatever unit the header gives it.
    time_in_seconds: bool = False
    rate_hz: float | None = None
    resolution_w: float | None = None
    # Lines among the samples that are none.
    remarks: str = r"#|; |```"

    def correct(self, column: Column) -> Column:
        if column.rank < 0:
            return column
        if (self.in_si_units and column.scale is None) or (
            self.time_in_seconds and column.quantity == "time"
        ):
            return column._replace(scale=1.0)
        if self.rate_hz and column.quantity == "time" and column.scale:
            # sigrok adds up a period that it has rounded down: 333 ms for 3 Hz.
            counts = max(math.floor(1 / self.rate_hz / column.scale + 1e-6), 1)
            return column._replace(scale=1 / self.rate_hz / counts)
        return column


_BY_TITLES = (
    ({"sample_in_packet"}, Meter("FNIRSI", jitter_s=0.1)),
    ({"unix time", "data+ (v)"}, Meter("RD USB tester")),
    ({"time", "current", "power", "charge", "energy"}, Meter("Joulescope", in_si_units=True)),
    ({"time(ms)", "main(ma)"}, Meter("Monsoon", jitter_s=0.1, time_in_seconds=True)),
    ({"time(ms)", "usb(ma)"}, Meter("Monsoon", jitter_s=0.1, time_in_seconds=True)),
)
# Piped from sigrok-cli, a log has the readings as text between its rows.
_SIGROK = Meter("sigrok", remarks=r";|[\w ]+: |FRAME-|META |```")


def identify(lines_above: Sequence[str], titles: Sequence[str]) -> Meter:
    above = "".join(lines_above)
    if "libsigrok" in above:
        rate = _SAMPLE_RATE.search(above)
        return replace(_SIGROK, rate_hz=float(rate[1]) * _HERTZ[rate[2]] if rate else None)
    if own := _OWN_FORMAT.search(above):
        if int(own[1]) != FORMAT:
            cause = f"this is log format {own[1]}, not {FORMAT}"
            raise InputError(cause, "Update ctbench on this computer.")
        step = _RESOLUTION.search(above)
        return Meter("LabJack T7", resolution_w=float(step[1]) / 1000 if step else None)
    names = {title.casefold().lstrip("#") for title in titles}
    return next((meter for signs, meter in _BY_TITLES if signs <= names), Meter("table"))
