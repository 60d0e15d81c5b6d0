"""Makes a day's writes of a window's, or says why the window cannot tell. See docs/method.md."""

from ctbench.formats.measuring.metrics import MetricSpec, Values

# Linux keeps a written page this long by default, and Docker checks health as often.
USUAL_PERIOD_SECONDS = 30
# Only so long a silence says something of a day.
SILENCE_SECONDS = 3600
NOTHING_WRITTEN = "nothing was written"

# Facts of a measurement.
JOURNAL, IN_RAM, ON_FLASH = "journal", "in RAM", "on flash"
HEALTH_CHECKS = "health checks"

_PERIODS = 2
_BLOCK_KIB = 4
_DAY_SECONDS = 86_400


def per_day(
    metric: MetricSpec, kib: float, seconds: float, period: float = USUAL_PERIOD_SECONDS
) -> Values:
    """`period` is the longest that is known to lie between two writes."""
    if round(seconds) < (least := _PERIODS * period):
        return metric.lacking(
            f"the window is too short to see periodic writes; it needs {least:g} s"
        )
    if not kib and round(seconds) < SILENCE_SECONDS:
        return metric.lacking(
            f"{NOTHING_WRITTEN}, but the window is too short to see rare writes; "
            f"it needs {SILENCE_SECONDS} s"
        )
    return metric.of(mib_a_day(kib, seconds))


def mib_a_day(kib: float, seconds: float) -> float:
    """Silence counts as one block, the least that a window can tell from nothing."""
    return max(kib, _BLOCK_KIB) / 1024 * _DAY_SECONDS / seconds
