"""Sets the CPU governor for a run, and puts it back with what else a run tunes in the kernel."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctbench.agent.failures import StepFailed
from ctbench.formats import settings
from ctbench.formats.plan import Plan

CPUFREQ = Path("/sys/devices/system/cpu/cpufreq")
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")
KHUGEPAGED_PAUSE = "khugepaged/scan_sleep_millisecs"
_GOVERNORS = "policy*/scaling_governor"


def current() -> str:
    return ", ".join(sorted(set(_read(_GOVERNORS).values()))) or "none"


def apply(plan: Plan) -> None:
    name, files = wanted(plan), _read(_GOVERNORS)
    if name == "unchanged" or not files:
        return
    for file in files:
        with suppress(OSError):
            file.write_text(name)
    if current() != name and plan[settings.GOVERNOR] != "auto":
        remedy = 'name another below [board], or "unchanged"'
        raise StepFailed.own("governor", f"this kernel has no {name} governor; {remedy}")


def wanted(plan: Plan) -> str:
    """At a moving clock a heavier engine reads too cheap, but a fixed clock distorts power."""
    if plan[settings.GOVERNOR] != "auto":
        return plan[settings.GOVERNOR]
    return "unchanged" if plan[settings.SENSOR] or plan[settings.MARKERS] else "performance"


@contextmanager
def restored() -> Iterator[None]:
    """Puts the governor and khugepaged's pace back at the end, also after SIGTERM."""
    before = _read(_GOVERNORS)
    # The kernel forgets a governor's tunables when it is replaced, and distributions set them.
    for name in set(before.values()):
        before |= _read(f"{name}/*") | _read(f"policy*/{name}/*")
    before |= _read("policy*/scaling_setspeed") | _read(KHUGEPAGED_PAUSE, HUGE_PAGES)

    def restore() -> None:
        for file, value in before.items():
            with suppress(OSError):
                if file.read_text().strip() != value:
                    file.write_text(value)

    def terminate(*_: object) -> None:
        # Unwinding would stop the containers first, which systemd may not wait for.
        restore()
        signal.signal(signal.SIGTERM, former_handler)
        signal.raise_signal(signal.SIGTERM)

    former_handler = signal.getsignal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        restore()
        signal.signal(signal.SIGTERM, former_handler)


def _read(pattern: str, folder: Path | None = None) -> dict[Path, str]:
    found = {}
    for file in sorted((folder or CPUFREQ).glob(pattern)):
        with suppress(OSError):  # The policy of a core that is offline cannot be read.
            found[file] = file.read_text().strip()
    return found
