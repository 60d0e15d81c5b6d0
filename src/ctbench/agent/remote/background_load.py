"""What else ran on the owner's system during each measurement."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from ctbench.agent import paths
from ctbench.agent.instruments.swap import Swap
from ctbench.agent.lifecycle.archive import RunLog
from ctbench.agent.remote import remote_paths, sshd_gate, systemd
from ctbench.formats.results import BackgroundLoad

# In a longer boot, the SSH server also listens between two measurements.
_LONGEST_CLOSED_S = 900


class _Snapshot(NamedTuple):
    time_s: float
    cpu_s: dict[str, float]
    fired: dict[str, str]
    polled: float
    has_logins: bool


class WatchedLog(RunLog):
    """Records are saved between measurements, which is also the time to look around."""

    def __init__(self, begun: RunLog, sshd_units: list[str]) -> None:
        vars(self).update(vars(begun))
        self._sshd_units, self._closed_s, self._last = sshd_units, time.monotonic(), _now()

    def append(self, record: Mapping[str, object]) -> None:
        if record["type"] == "measurement":
            record = {**record, "others": _between(self._last, _now())}
        elif record["type"] == "settings":
            settings = cast(dict[str, str], record["settings"])
            record = {**record, "settings": settings | {"swap": Swap().describe()}}
        super().append(record)
        if record["type"] == "settings":  # The boot has been timed, and no window has begun.
            systemd.await_start_up()
        elif (
            record["type"] == "measurement"
            and time.monotonic() > self._closed_s + _LONGEST_CLOSED_S
        ):
            sshd_gate.admit_host(self._sshd_units)
            time.sleep(sshd_gate.LINGER_S)
            self._closed_s = time.monotonic()
        self._last = _now()


def _now() -> _Snapshot:
    cpu_s = {}
    services = (paths.CGROUPS / "system.slice").glob("*/")
    for group in (*services, *(paths.CGROUPS / name for name in ("user.slice", "machine.slice"))):
        with suppress(OSError):  # It has just ended, or there is none.
            if not group.name.startswith("ctbench") and _is_populated(group):
                cpu_s[group.name] = int((group / "cpu.stat").read_text().split()[1]) / 1e6
    trigger = "LastTriggerUSecMonotonic"
    fired = {one["Id"]: one[trigger] for one in systemd.show(["*.timer"], trigger)}
    polled = remote_paths.POLLED.stat().st_mtime if remote_paths.POLLED.exists() else 0
    return _Snapshot(time.monotonic(), cpu_s, fired, polled, sshd_gate.has_logins())


def _is_populated(group: Path) -> bool:
    return "populated 1" in (group / "cgroup.events").read_text()


def _between(then: _Snapshot, now: _Snapshot) -> BackgroundLoad:
    spent = {name: total - then.cpu_s.get(name, 0) for name, total in sorted(now.cpu_s.items())}
    return BackgroundLoad(
        seconds=round(now.time_s - then.time_s, 3),
        # A unit that was restarted counts from zero again.
        cpu_s={name: round(s if s >= 0 else now.cpu_s[name], 3) for name, s in spent.items()},
        timers=[name for name, last in now.fired.items() if last != then.fired.get(name, last)],
        logged_in=then.has_logins or now.has_logins or now.polled != then.polled,
    )
