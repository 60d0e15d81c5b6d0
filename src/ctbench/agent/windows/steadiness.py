"""Whether the two halves of a window agree. If not, something rare fell into one of them."""

from typing import NamedTuple

from ctbench.formats.results import Cpu


class Half(NamedTuple):
    seconds: float
    cpu_percent: float
    memory_mib: float
    work_per_second: float = 0


class Tolerance(NamedTuple):
    share: float  # Of the halves' mean.
    least: float  # In the figure's unit.

    def allows(self, first: float, second: float, further_share: float = 0) -> bool:
        allowed = (self.share + further_share) * (first + second) / 2
        return abs(first - second) <= max(allowed, self.least)


# Beyond this the window is extended. A counted clock has no noise to allow for.
CPU_AIM: dict[Cpu, Tolerance] = {
    "counted": Tolerance(0.02, 0.01),
    "real": Tolerance(0.1, 0.1),
    "virtual": Tolerance(0.1, 0.1),
}
# Beyond these a window that cannot be extended gives no figure. Its mean is off by half as much.
CPU_LIMIT = Tolerance(0.1, 0.1)
MEMORY_LIMIT = Tolerance(0.05, 2)


def cpu_agrees(first: Half, second: Half, tolerance: Tolerance, check_interval_s: float) -> bool:
    """One half may hold a health check or some messages more than the other."""
    rates = first.work_per_second, second.work_per_second
    more_work = 2 * abs(rates[0] - rates[1]) / sum(rates) if sum(rates) else 0
    one_check = check_interval_s / min(first.seconds, second.seconds)
    return tolerance.allows(first.cpu_percent, second.cpu_percent, more_work + one_check)


def memory_agrees(first: Half, second: Half) -> bool:
    return MEMORY_LIMIT.allows(first.memory_mib, second.memory_mib)


def reason(figure: str, first: float, second: float, seconds: float) -> str:
    change = f"{'rose' if second > first else 'fell'} from the first half to the second"
    remedy = "make the warm-up or the window longer"
    return f"in a window of {seconds:.0f} s, {figure} {change}; {remedy}"
