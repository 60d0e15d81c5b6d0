"""Keeps the warnings of many engines and many metrics short enough to be read."""

from collections.abc import Collection, Iterable


def merged(warnings: Iterable[str], engines: Collection[str]) -> list[str]:
    """Says once what holds for several engines in the same words."""
    subjects: dict[str, list[str]] = {}
    for warning in warnings:
        engine, colon, said = warning.partition(": ")
        if colon and engine in engines:
            subjects.setdefault(colon + said, []).append(engine)
        else:
            subjects.setdefault(warning, [])
    return [", ".join(named) + said for said, named in subjects.items()]


def as_patterns(names: Collection[str], every: Collection[str]) -> list[str]:
    """Writes `disk.volume.*` for a family of metrics that is there whole."""

    def widest(name: str) -> str:
        parts = name.split(".")
        for length in range(1, len(parts)):
            stem = ".".join(parts[:length]) + "."
            family = [one for one in every if one.startswith(stem)]
            if len(family) > 1 and set(family) <= set(names):
                return f"{stem}*"
        return name

    return list(dict.fromkeys(map(widest, names)))
