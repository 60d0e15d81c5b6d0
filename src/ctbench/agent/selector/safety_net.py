"""Brings the selector back from a root that panics, hangs, or never starts its agent."""

import fcntl
import os
import struct
from contextlib import suppress
from pathlib import Path

from ctbench.agent.lifecycle.turn import DEADLINE_TIMER

_SET_TIMEOUT = 0xC0045706
_UNITS = Path("/run/systemd/system")
_ALWAYS = "[Unit]\nDefaultDependencies=no\nIgnoreOnIsolate=yes\n"


def arm(seconds: int) -> None:
    Path("/proc/sys/kernel/panic").write_text("5")
    _write_deadline(2 * seconds)
    _forbid_freezing()
    if "systemd.watchdog_sec=off" not in Path("/proc/cmdline").read_text().split():
        _arm_watchdog(seconds)


def _arm_watchdog(seconds: int) -> None:
    """Closed without the magic letter, it counts on until the next root's systemd takes over."""
    with suppress(FileNotFoundError):
        watchdog = os.open("/dev/watchdog", os.O_WRONLY)
        with suppress(OSError):  # It cannot count that far, and keeps its own time.
            fcntl.ioctl(watchdog, _SET_TIMEOUT, struct.pack("i", seconds))
        os.close(watchdog)


def _forbid_freezing() -> None:
    """A systemd that cannot go on would wait for ever, and no watchdog would end that."""
    settings = _UNITS.with_name("system.conf.d")
    settings.mkdir()
    (settings / "ctbench.conf").write_text("[Manager]\nCrashAction=reboot\n")


def _write_deadline(seconds: int) -> None:
    """systemd feeds the watchdog even in emergency mode. The agent stops this timer."""
    timer = _UNITS / DEADLINE_TIMER
    wanted = _UNITS / "systemd-journald.socket.wants"
    wanted.mkdir(parents=True)
    timer.write_text(f"{_ALWAYS}[Timer]\nOnActiveSec={seconds}\nAccuracySec=1\n")
    timer.with_suffix(".service").write_text(f"{_ALWAYS}SuccessAction=reboot-force\n[Service]\n")
    (wanted / timer.name).symlink_to(timer)
