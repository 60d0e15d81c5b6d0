"""A coded pattern of CPU load, by which a meter's log is later aligned with the board's clock."""

import itertools

# A meter with one sample a second then sees every chip at least once.
DEFAULT_CHIP_SECONDS = 2.0
# Below this, the scheduler and the supply's capacitors blur the edges.
MIN_CHIP_SECONDS = 0.05

_CHIPS = 40
_LONGEST_RUN = 4
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def duration(chip_seconds: float) -> float:
    """The code, and a quiet chip on either side of it."""
    return (_CHIPS + 2) * chip_seconds


def schedule(seed: str, chip_seconds: float) -> list[float]:
    """When the load goes on, off, on and so forth, in seconds from the pattern's start."""
    levels = [False, *_code(seed), False]
    changes = [chip for chip in range(1, len(levels)) if levels[chip] != levels[chip - 1]]
    # Each edge is off the chip grid by another fraction. Like a vernier, that places the
    # pattern far more finely than one sample of a slow meter.
    return [
        (chip + (edge * _GOLDEN_RATIO % 1 - 0.5) / 2) * chip_seconds
        for edge, chip in enumerate(changes)
    ]


def _code(seed: str) -> list[bool]:
    """Half of the chips are on. Short runs give many edges and little heat."""
    import random

    generator = random.Random(seed)
    chips = [chip % 2 == 0 for chip in range(_CHIPS)]
    while True:
        generator.shuffle(chips)
        if all(len(list(run)) <= _LONGEST_RUN for _, run in itertools.groupby(chips)):
            return chips
