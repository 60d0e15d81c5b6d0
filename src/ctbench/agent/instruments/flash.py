"""Counts what reaches the partitions of the root, the volumes and the engine's store."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine
from ctbench.agent.instruments.log_files import JOURNAL_ON_FLASH
from ctbench.formats.measuring import wear
from ctbench.formats.measuring.metrics import MetricSpec, Values

_EXPIRY = Path("/proc/sys/vm/dirty_expire_centisecs")
_MEMINFO = Path("/proc/meminfo")
_REFRESH_MEMINFO = Path("/proc/sys/vm/stat_refresh")
_NO_DEVICE = "the root is not on a block device"


class Flash:
    """Like a stopwatch with laps. The first begins when it is made."""

    def __init__(self, engine: Engine) -> None:
        counters = map(_counter, _one_folder_each(engine))
        self._counters = [path for path in counters if path.exists()]
        self._total = self._read()
        self.kib: dict[str, float] = {}

    def lap(self, name: str = "") -> None:
        before, self._total = self._total, self._read()
        self.kib[name] = max(0, self._total - before)

    def written(self, metric: MetricSpec, lap: str = "", share: float = 1) -> Values:
        amount = share * self.kib[lap] / (1024 if metric.measure.unit == "MiB" else 1)
        return metric.of(amount) if self._counters else metric.lacking(_NO_DEVICE)

    def per_day(self, metric: MetricSpec, seconds: float, period: float = 0) -> Values:
        if not self._counters:
            return metric.lacking(_NO_DEVICE)
        period = max(period, int(_EXPIRY.read_text()) / 100, wear.USUAL_PERIOD_SECONDS)
        return wear.per_day(metric, self.kib[""], seconds, period)

    def _read(self) -> float:
        os.sync()  # What a lap left dirty is written on its account.
        return self._kib_written()

    def _kib_written(self) -> float:
        return sum(int(path.read_text().split()[6]) for path in self._counters) / 2


class SteadyWrites(Flash):
    """For a window in work that goes on, where a sync would add writes that nobody else causes.

    Pages that wait to be written count as written, at both ends.
    """

    def _read(self) -> float:
        with suppress(OSError):  # Each CPU holds back its latest counts. Only root may ask.
            _REFRESH_MEMINFO.read_bytes()
        waiting = re.findall(r"^(?:Dirty|Writeback): +(\d+)", _MEMINFO.read_text(), re.MULTILINE)
        return self._kib_written() + sum(map(int, waiting))


class UsedFlash:
    """What is in use on those partitions, with the files that wait to be written."""

    def __init__(self, engine: Engine) -> None:
        self._folders = _one_folder_each(engine)

    def mib(self) -> float:
        """Without the log of the study's logger, which is ctbench's own and is emptied by it."""
        systems = map(os.statvfs, self._folders)
        used = sum((one.f_blocks - one.f_bfree) * one.f_frsize for one in systems)
        with suppress(FileNotFoundError):
            used -= 512 * paths.WORKLOAD_LOG.stat().st_blocks
        return round(used / 2**20, 3)

    def free_mib(self) -> list[float]:
        return [one.f_bavail * one.f_frsize / 2**20 for one in map(os.statvfs, self._folders)]


def journal_place() -> str:
    """Engines without a daemon log there, so it decides whether their logs wear the flash."""
    kept = (_counter(file).exists() for file in JOURNAL_ON_FLASH.glob("*/system.journal"))
    return wear.ON_FLASH if any(kept) else wear.IN_RAM


def _one_folder_each(engine: Engine) -> list[Path]:
    """For each file system."""
    folders = filter(Path.exists, (Path("/"), paths.STATE, *engine.store_folders()))
    return [*{folder.stat().st_dev: folder for folder in folders}.values()]


def _counter(path: Path) -> Path:
    device = path.stat().st_dev
    return Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
