"""Keeps the warnings of many engines and many metrics short enough to be read."""

from collections.abc import Collection, Iterable
from itertools import product


def merged(warnings: Iterable[str], engines: Collection[str]) -> list[str]:
    """Says once what holds for several engines in the same words, but for their names."""
    alike: dict[str, dict[str, str]] = {}
    for warning in warnings:
        engine, colon, said = warning.partition(": ")
        if colon and engine in engines:
            of_any = said.replace(f"({engine} has no ", "(these have no ")
            alike.setdefault(colon + of_any, {})[engine] = warning
        else:
            alike[warning] = {"": warning}
    return [
        ", ".join(by_engine) + said if len(by_engine) > 1 else next(iter(by_engine.values()))
        for said, by_engine in alike.items()
    ]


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
