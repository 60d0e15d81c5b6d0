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
from ctbench.formats.results import Others

# In a longer boot, the door also opens between two measurements.
_LONGEST_SHUT_S = 900


class _Moment(NamedTuple):
    time_s: float
    cpu_s: dict[str, float]
    fired: dict[str, str]
    knocked: float
    has_visitors: bool


class WatchedLog(RunLog):
    """Records are saved between measurements, which is also the time to look around."""

    def __init__(self, begun: RunLog, doors: list[str]) -> None:
        vars(self).update(vars(begun))
        self._doors, self._shut_s, self._last = doors, time.monotonic(), _now()

    def append(self, record: Mapping[str, object]) -> None:
        if record["type"] == "measurement":
            record = {**record, "others": _between(self._last, _now())}
        elif record["type"] == "settings":
            settings = cast(dict[str, str], record["settings"])
            record = {**record, "settings": settings | {"swap": Swap().describe()}}
        super().append(record)
        if record["type"] == "settings":  # The boot has been timed, and no window has begun.
            systemd.await_start_up()
        elif record["type"] == "measurement" and time.monotonic() > self._shut_s + _LONGEST_SHUT_S:
            sshd_gate.receive(self._doors)
            time.sleep(sshd_gate.LINGER_S)
            self._shut_s = time.monotonic()
        self._last = _now()


def _now() -> _Moment:
    cpu_s = {}
    services = (paths.CGROUPS / "system.slice").glob("*/")
    for group in (*services, *(paths.CGROUPS / name for name in ("user.slice", "machine.slice"))):
        with suppress(OSError):  # It has just ended, or there is none.
            if not group.name.startswith("ctbench") and _is_populated(group):
                cpu_s[group.name] = int((group / "cpu.stat").read_text().split()[1]) / 1e6
    trigger = "LastTriggerUSecMonotonic"
    fired = {one["Id"]: one[trigger] for one in systemd.show(["*.timer"], trigger)}
    knocked = remote_paths.KNOCK.stat().st_mtime if remote_paths.KNOCK.exists() else 0
    return _Moment(time.monotonic(), cpu_s, fired, knocked, sshd_gate.has_visitors())


def _is_populated(group: Path) -> bool:
    return "populated 1" in (group / "cgroup.events").read_text()


def _between(then: _Moment, now: _Moment) -> Others:
    spent = {name: total - then.cpu_s.get(name, 0) for name, total in sorted(now.cpu_s.items())}
    return Others(
        seconds=round(now.time_s - then.time_s, 3),
        # A unit that was restarted counts from zero again.
        cpu_s={name: round(s if s >= 0 else now.cpu_s[name], 3) for name, s in spent.items()},
        timers=[name for name, last in now.fired.items() if last != then.fired.get(name, last)],
        logged_in=then.has_visitors or now.has_visitors or now.knocked != then.knocked,
    )
