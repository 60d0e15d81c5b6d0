"""Finds the declaration behind a metric's name."""

import re
from collections.abc import Iterator
from functools import cache
from string import Formatter
from typing import NamedTuple

from ctbench.formats.measuring import phases, setup
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.plan import NAME
from ctbench.formats.suites import described

_ONE_OF_MANY = re.compile(r"\b(1 (?:idle )?(?:container|thread|client))s")


class CatalogueEntry(NamedTuple):
    fields: dict[str, str]
    title: str
    place: tuple[int, ...]
    declared: MetricSpec
    suite: str


@cache
def entry(name: str) -> CatalogueEntry | None:
    for row, (suite, declared, pattern) in enumerate(_patterns()):
        if match := pattern.fullmatch(name):
            fields, words = match.groupdict(), declared.words
            worded = {key: words.get(key, {}).get(word, word) for key, word in fields.items()}
            keys = (key for _, key, *_ in Formatter().parse(declared.title) if key)
            ranks = (_rank(declared, key, fields[key]) for key in keys)
            title = _ONE_OF_MANY.sub(r"\1", declared.title.format(**worded))
            return CatalogueEntry(fields, title, (row, *ranks), declared, suite)
    return None


def declarations() -> Iterator[tuple[str, MetricSpec]]:
    """Each with its suite."""
    for suite, description in described().items():
        yield from ((suite, metric) for metric in description.metrics)
    for suite in described():
        for metered in (phases.POWER, phases.ENERGY):
            title = f"{metered.title.capitalize()} during {suite}"
            yield suite, metered.at(phase=suite)._replace(title=title)
    yield from (("setup", metric) for metric in (setup.INTAKE, setup.WRITTEN))


def is_of(family: MetricSpec, name: str) -> bool:
    return bool(_pattern(family).fullmatch(name))


@cache
def current_name(name: str) -> str:
    return next((one.name for _, one, _ in _patterns() if name and one.formerly == name), name)


@cache
def _patterns() -> list[tuple[str, MetricSpec, re.Pattern[str]]]:
    return [(suite, declared, _pattern(declared)) for suite, declared in declarations()]


def _pattern(declared: MetricSpec) -> re.Pattern[str]:
    pattern = ""
    for text, key, *_ in Formatter().parse(declared.name):
        choices = "|".join(declared.words.get(key or "", ["[0-9]{1,12}"]) or [NAME])
        pattern += re.escape(text) + (f"(?P<{key}>{choices})" if key else "")
    return re.compile(pattern)


def _rank(declared: MetricSpec, key: str, word: str) -> int:
    if key not in declared.words:
        return int(word)
    return list(declared.words[key] or [word]).index(word)
