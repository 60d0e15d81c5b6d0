"""Numbers as text, written the same way in every format."""

import math

NOTHING = "–"


def decimals_for(size: float) -> int:
    """Enough for three significant digits."""
    return max(0, min(9, 2 - math.floor(math.log10(abs(size))))) if size else 0


def number(value: float | None, decimals: int | None = None, signed: bool = False) -> str:
    if value is None:
        return NOTHING
    sign = "+" if signed else ""
    if abs(value) >= 1e12:
        return f"{value:{sign}.3g}"
    decimals = decimals_for(value) if decimals is None else decimals
    # What rounds to zero has no sign.
    return f"{value:{sign}.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def with_unit(text: str, unit: str) -> str:
    return text if text == NOTHING else f"{text} {'/s' if unit == '1/s' else unit}".strip()


def difference_unit(unit: str) -> str:
    """A difference of two percentages is in points, lest it be read as a relative one."""
    return "pp" if unit == "%" else unit


def percent(value: float | None) -> str:
    return (
        NOTHING
        if value is None
        else f"{number(value, 0 if abs(value) >= 1000 else 1, signed=True)} %"
    )
