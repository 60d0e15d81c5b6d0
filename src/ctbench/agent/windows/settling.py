"""Waits until what happens only once after a start is over, so that no window holds it."""

import os
import time
from pathlib import Path

from ctbench.agent.bench import Bench
from ctbench.agent.deadlines import wait_for
from ctbench.agent.instruments.governor import HUGE_PAGES, KHUGEPAGED_PAUSE
from ctbench.formats.measuring.phases import SETTLE_SECONDS

_HURRIED_PAUSE_MS = "10"
_LONGEST_SECONDS = 30
_STEADY_KIB = 256


def renew_daemons(bench: Bench) -> None:
    """A daemon keeps memory from the containers that it has run, so earlier suites would show."""
    bench.engine.check()  # A restart would hide that it had died.
    bench.engine.restart()


def wait(bench: Bench) -> None:
    """A system that never settles is measured all the same. Its window's halves then tell."""
    os.sync()
    bench.engine.collect_garbage()
    finish_huge_pages()
    end = time.monotonic() + _LONGEST_SECONDS
    earlier, later = _least_memory_kib(bench), _least_memory_kib(bench)
    while abs(later - earlier) > _STEADY_KIB and time.monotonic() < end:
        earlier, later = later, _least_memory_kib(bench)


def finish_huge_pages(folder: Path = HUGE_PAGES) -> None:
    """khugepaged gives each new process huge pages, which costs CPU time and memory.

    At its own pace of 16 MiB in ten seconds that takes minutes, so it is hurried.
    """
    enabled = folder / "enabled"
    if not enabled.exists() or "[always]" not in enabled.read_text():
        return
    pause, scans = folder / KHUGEPAGED_PAUSE, folder / "khugepaged/full_scans"
    usual = pause.read_text()
    wanted = int(scans.read_text()) + 2  # The scan that is under way may have passed a process.
    pause.write_text(_HURRIED_PAUSE_MS)
    try:
        wait_for(lambda: int(scans.read_text()) >= wanted, _LONGEST_SECONDS)
    finally:
        pause.write_text(usual)


def _least_memory_kib(bench: Bench) -> int:
    """The least, so that a passing process such as a health check does not count."""
    used = []
    for _ in range(SETTLE_SECONDS // 2):
        time.sleep(1)
        sample = bench.sampler.read()
        used.append(sample.corrected_kib)
    return min(used)
