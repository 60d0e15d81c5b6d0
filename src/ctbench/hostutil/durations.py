"""Estimates of time, as people read them."""

import math


def rough(seconds: float) -> str:
    """Rounds up to a whole minute."""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f"about {hours} h {minutes} min" if hours else f"about {minutes} min"
