"""Keeps a list of many metrics short enough to be read."""

from collections.abc import Collection
from itertools import product


def as_patterns(names: Collection[str], every: Collection[str]) -> list[str]:
    """Writes `disk.volume.*` or `network.*.cycles` for a family of metrics that is there whole."""

    def widest(name: str) -> str:
        parts = name.split(".")
        for ending, length in product(("", f".{parts[-1]}"), range(1, len(parts))):
            stem = ".".join(parts[:length]) + "."
            family = [one for one in every if one.startswith(stem) and one.endswith(ending)]
            if len(family) > 1 and set(family) <= set(names):
                return f"{stem}*{ending}"
        return name

    return list(dict.fromkeys(map(widest, names)))
