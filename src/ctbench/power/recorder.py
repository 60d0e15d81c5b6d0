"""Writes a meter's readings to a log as they come."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ctbench.formats.errors import InputError
from ctbench.power.labjack import LabJack, MeterError
from ctbench.power.logs.meters import FORMAT

Tell = Callable[[str], None]

_SYNC_EVERY_S = 1.0
_RETRY_AFTER_S = 0.25


class _OutOfRangeError(MeterError):
    pass


def record(meter: LabJack, path: Path, rate_hz: float, seconds: float, tell: Tell) -> None:
    """Until `seconds` are over or Ctrl-C is pressed."""
    if path.exists():
        raise InputError(
            "this file exists already", "Name a new file, because a log is never overwritten.", path
        )
    header = _header(meter, _first_reading(meter, tell))
    try:
        with path.open("x", encoding="utf-8", buffering=1) as log, suppress(KeyboardInterrupt):
            log.write(header)
            synced = time.monotonic()
            for row in _rows(meter, _ticks(rate_hz, seconds), tell):
                log.write(row)
                if time.monotonic() - synced > _SYNC_EVERY_S:
                    os.fsync(log.fileno())
                    synced = time.monotonic()
    except OSError as error:
        remedy = "Check the folder and its free space. Rows that were written are kept."
        raise InputError(f"the log cannot be written: {error.strerror}", remedy, path) from None


def _header(meter: LabJack, volts: float) -> str:
    return (
        f"# ctbench power record, format {FORMAT}: LabJack T7, "
        f"shunt {meter.wiring.shunt_ohm * 1000:g} milliohm\n"
        f"# Resolution: {meter.wiring.step_a * abs(volts) * 1000:.3g} mW\n"
        "Unix time (s),Voltage (V),Current (A),Note\n"
    )


def _rows(meter: LabJack, ticks: Iterator[float], tell: Tell) -> Iterator[str]:
    """A row without values begins a gap."""
    # The wall clock may be set while recording; the monotonic one is not.
    epoch = time.time() - time.monotonic()
    in_gap = False
    for asked in ticks:
        try:
            volts, amps = _reading(meter)
        except MeterError as error:
            if not in_gap:
                yield f"{epoch + asked:.4f},,,gap: {error}\n"
                tell(f"{time.strftime('%X')} A gap begins: {error}. Trying again.")
            in_gap = True
            if not isinstance(error, _OutOfRangeError):
                time.sleep(_RETRY_AFTER_S)
            continue
        if in_gap:
            # Connecting has blurred this reading's time, so it only ends the gap.
            tell(f"{time.strftime('%X')} The meter reads again.")
            in_gap = False
        else:
            yield f"{epoch + (asked + time.monotonic()) / 2:.4f},{volts:.5f},{amps:.6f},\n"


def _reading(meter: LabJack) -> tuple[float, float]:
    volts, amps = meter.read()
    if not abs(amps) < meter.wiring.most_a:
        raise _OutOfRangeError(f"the current is beyond the range of {meter.wiring.most_a:g} A")
    return volts, amps


def _first_reading(meter: LabJack, tell: Tell) -> float:
    try:
        volts, amps = _reading(meter)
    except _OutOfRangeError as error:
        raise InputError(
            f"the LabJack at {meter.address} reads too much: {error}",
            "Check that both shunt inputs are wired, or choose a wider --shunt-range.",
        ) from error
    except MeterError as error:
        raise InputError(
            f"no LabJack T7 can be read at {meter.address}: {error}",
            "Check the address and the network cable, and close other programs that use the meter.",
        ) from error
    tell(f"The meter reads {volts:.3f} V and {amps:.3f} A. Recording; Ctrl-C ends it.")
    return volts


def _ticks(rate_hz: float, seconds: float) -> Iterator[float]:
    """The time, once in each period. Periods that have been missed are not caught up on."""
    start = due = time.monotonic()
    while due - start <= seconds:
        time.sleep(max(0.0, due - time.monotonic()))
        yield time.monotonic()
        due = max(due + 1 / rate_hz, time.monotonic())
