"""Whether memory or the flash in use rose all through a window. The soak suite tells more."""

from ctbench.agent.windows.spans import FLASH_USED, Span
from ctbench.agent.windows.steadiness import MEMORY_LIMIT
from ctbench.formats.measuring import phases, trend
from ctbench.formats.measuring.metrics import Values

_DAY_SECONDS = 86_400
_LEAST_FLASH_MIB = 1 / 64


def of(span: Span, phase: str) -> Values:
    """Nothing for a window that is too short to tell."""
    samples = span.samples[1:]
    if len(samples) < trend.FEWEST_SAMPLES:
        return {}
    days = [one.time_s / _DAY_SECONDS for one in samples]
    held = [one.held_kib / 1024 for one in samples]
    # The heap of a daemon that has just started grows by some per cent in its first minutes.
    least_memory = max(MEMORY_LIMIT.least, MEMORY_LIMIT.share * held[0])
    values: Values = {}
    for metric, series, least in (
        (phases.MEMORY_RISE, held, least_memory),
        (phases.STORAGE_RISE, [mib or 0 for mib in span.gauges[FLASH_USED]], _LEAST_FLASH_MIB),
    ):
        found = trend.fit(days, series, least)
        values |= metric.at(phase=phase).of(found.rate if found.shape == "steady" else 0)
    return values
