"""The board's temperature, clock and throttling, as far as it has them."""

import fcntl
import os
import struct
from contextlib import suppress
from pathlib import Path

from ctbench.agent.deadlines import wait_for

# The Pi's firmware mailbox, as vcgencmd uses it: _IOWR(100, 0, char *).
_MAILBOX_IOCTL = 0xC0006400 | struct.calcsize("P") << 16
_GET_THROTTLED = 0x00030046
_THROTTLE_BITS = ("undervoltage", "frequency capped", "throttled", "soft temperature limit")


class Gauges:
    def __init__(self, root: Path = Path("/")) -> None:
        policies = sorted((root / "sys/devices/system/cpu/cpufreq").glob("policy*"))
        self._thermal = _open_first([root / "sys/class/thermal/thermal_zone0/temp"])
        self._clock = _open_first([policy / "scaling_cur_freq" for policy in policies])
        self._mailbox = _open_first([root / "dev/vcio"])
        self._voltage_alarm = _open_first(
            [
                name.with_name("in0_lcrit_alarm")
                for name in root.glob("sys/class/hwmon/*/name")
                if name.read_text().strip() == "rpi_volt"
            ]
        )

    def celsius(self) -> float | None:
        return _read_number(self._thermal, 1000)

    def mhz(self) -> float | None:
        return _read_number(self._clock, 1000)

    def throttling(self) -> set[str]:
        """What holds now. The firmware's "has occurred" bits are no use: a driver clears them."""
        causes = {_THROTTLE_BITS[0]} if _read_number(self._voltage_alarm, 1) else set()
        if self._mailbox is not None:
            message = bytearray(struct.pack("7I", 28, 0, _GET_THROTTLED, 4, 0, 0, 0))
            with suppress(OSError):
                fcntl.ioctl(self._mailbox, _MAILBOX_IOCTL, message)
            bits = struct.unpack("7I", message)[5]
            causes |= {cause for bit, cause in enumerate(_THROTTLE_BITS) if bits >> bit & 1}
        return causes

    def cool_down(self, celsius: float, seconds: float) -> None:
        wait_for(lambda: (self.celsius() or 0) <= celsius, seconds, interval=1)


def _open_first(candidates: list[Path]) -> int | None:
    for path in candidates:
        with suppress(OSError):
            return os.open(path, os.O_RDONLY)
    return None


def _read_number(descriptor: int | None, scale: int) -> float | None:
    if descriptor is not None:
        with suppress(OSError, ValueError):
            return int(os.pread(descriptor, 32, 0)) / scale
    return None
