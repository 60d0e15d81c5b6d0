"""Estimates of time, as people read them."""

import math

from ctbench.hostutil.text import counted
from ctbench.hostutil.units import DAYS_A_MONTH, DAYS_A_YEAR

MOST_YEARS = 100


def rough(seconds: float) -> str:
    """Rounds up to a whole minute."""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"


def lifetime(days: float, is_most: bool = False) -> str:
    about, years = "at most" if is_most else "about", days / DAYS_A_YEAR
    if years > MOST_YEARS:
        return f"over {MOST_YEARS} years"
    if years >= 1:
        rounded = round(years, 1 if years < 10 else 0)
        return f"{about} {rounded:g} {'year' if rounded == 1 else 'years'}"
    if days >= 2 * DAYS_A_MONTH:
        return f"{about} {round(days / DAYS_A_MONTH)} months"
    if 0 < days < 1:
        return f"{about} {counted(math.ceil(24 * days), 'hour')}"
    return f"{about} {counted(round(days), 'day')}"
