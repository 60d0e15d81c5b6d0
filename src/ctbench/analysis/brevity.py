"""Keeps the warnings of many engines and many metrics short enough to be read."""

import re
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


def by_cause(warnings: Iterable[str], engines: Collection[str]) -> dict[str, list[str]]:
    """Warnings that end in one cause, in brackets, stand under it. Any other stands alone."""
    groups: dict[str, dict[str, str]] = {}
    for warning in merged(_impersonal(warnings, engines), engines):
        who, _, said = warning.partition(": ")
        what, bracket, cause = said.partition(" (")
        if bracket and cause.endswith(").") and set(who.split(", ")) <= set(engines):
            cause = re.sub(rf"^({re.escape(who)} has|these have) no ", "the engine has no ", cause)
            groups.setdefault(cause.removesuffix(")."), {})[warning] = f"{who}: {what}"
        else:
            groups[warning] = {warning: ""}
    shared = {cause: [*own.values()] for cause, own in groups.items() if len(own) > 1}
    return {
        cause if cause in shared else next(iter(own)): shared.get(cause, [])
        for cause, own in groups.items()
    }


def _impersonal(warnings: Iterable[str], engines: Collection[str]) -> list[str]:
    """Writes "the engine" for its name, where that is all that several warnings differ in."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for warning in warnings:
        who, _, said = warning.partition(": ")
        name = rf"(?<=[ (]){re.escape(who)}(?=[ )])"
        of_any = re.sub(name, "the engine", said) if who in engines else warning
        alike.setdefault(of_any, []).append((who, warning))
    return [
        f"{who}: {of_any}" if len(own) > 1 and who in engines else warning
        for of_any, own in alike.items()
        for who, warning in own
    ]
