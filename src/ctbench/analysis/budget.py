"""Reads a budget file. docs/budgets.md describes it."""

import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctbench.analysis.text import printable, quoted, suggestion
from ctbench.analysis.units import Amount
from ctbench.formats import toml_limits
from ctbench.formats.errors import InputError

FORMAT = 1
RULES = ("max", "min", "max_overhead", "max_regression")
ALLOWABLE = ("inconclusive", "missing", "failed")
FACT_RULES = ("is", "is_not")

_INHERITED = ("engines", "allow")
_EXAMPLE = 'Write [[limit]], then metric = "workload.memory_corrected" and max_overhead = "20 MiB".'
_FACT_EXAMPLE = 'Write [[require]], then fact = "memory limit" and is = "holds".'


@dataclass(frozen=True)
class Limit:
    metric: str  # A name, or a pattern with *.
    rule: str
    amount: Amount
    engines: tuple[str, ...]
    allow: tuple[str, ...]
    line: int | None

    def __str__(self) -> str:
        return f"{self.rule.replace('_', ' ')} {self.amount}"


@dataclass(frozen=True)
class Requirement(Limit):
    """A limit on a fact, which `metric` names. It has texts in place of an amount."""

    texts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule.replace('_', ' ')} {' or '.join(map(quoted, self.texts))}"


@dataclass(frozen=True)
class Budget:
    path: Path
    baseline: str | None
    limits: list[Limit]
    prefer: tuple[str, ...] = ()  # Metrics, the one that matters most first.
    prefer_line: int | None = None


@dataclass(frozen=True)
class _Section:
    """The top of the file or one of its tables, able to say on which line a key stands."""

    path: Path
    keys: dict[str, Any]
    lines: list[tuple[int, str]]

    def line(self, key: str) -> int | None:
        own = (n for n, text in self.lines if re.match(rf"\W*{re.escape(key)}\b", text))
        return next(own, self.lines[0][0] if self.lines else None)

    def error(self, key: str, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.path, self.line(key))

    def require_known(self, *known: str) -> None:
        for key in self.keys:
            if key not in known:
                raise self.error(key, f"{quoted(key)} is not a key here", suggestion(key, known))

    def name(self, key: str) -> str | None:
        value = self.keys.get(key)
        if value is not None and not (isinstance(value, str) and value.strip()):
            raise self.error(key, f"{key} is not a name", "Write one name, in quotes.")
        return value and printable(value)

    def names(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        value = self.keys.get(key, default)
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise self.error(key, f"{key} is not a list of names", f'Write {key} = ["…", "…"].')
        for name in names if key == "allow" else ():
            if name.lower() not in ALLOWABLE:
                cause = f"{quoted(name)} cannot be allowed"
                raise self.error(key, cause, suggestion(name, ALLOWABLE))
        return tuple(printable(name).casefold() for name in names)

    def amount(self, key: str) -> Amount:
        value = self.keys[key]
        amount = Amount.parse(str(value)) if isinstance(value, str | int | float) else None
        if amount is None or not math.isfinite(amount.number):
            remedy = 'Write a number with a decimal point and its unit, as in "12.5 MiB" or "5 %".'
            raise self.error(key, f"{key} = {quoted(str(value))} is not an amount", remedy)
        return amount


def read_budget(path: Path, *, may_only_prefer: bool = False) -> Budget:
    """A gate needs a limit; a choice can do with an order of preference."""
    text = toml_limits.read(path)
    toml_limits.require_within(text, path)
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        cause, *where = re.split(r" \(at line (\d+)", str(error))
        remedy = 'Put text and amounts with a unit in straight quotes, as in max = "20 MiB".'
        line = int(where[0]) if where else None
        raise InputError(f"this is not TOML: {printable(cause)}", remedy, path, line) from None

    lines = list(enumerate(text.split("\n"), start=1))
    lines = [(number, line) for number, line in lines if not line.lstrip().startswith("#")]
    top = _Section(path, document, lines)
    top.require_known("format", "baseline", "prefer", "limit", "require", *_INHERITED)
    if document.get("format", FORMAT) != FORMAT:
        cause = f"this is budget format {printable(document['format'])}, not {FORMAT}"
        remedy = f"Write format = {FORMAT}, with no quotes; for a later format, update ctbench."
        raise top.error("format", cause, remedy)
    limits = [one for table in _tables(top, "limit", _EXAMPLE) for one in _limits(table, top)]
    for table in _tables(top, "require", _FACT_EXAMPLE):
        limits += _requirements(table, top)
    prefer = top.names("prefer")
    if not limits and not (prefer and may_only_prefer):
        raise top.error("limit", "the budget has no [[limit]]", _EXAMPLE)
    return Budget(path, top.name("baseline"), limits, prefer, top.line("prefer"))


def _tables(top: _Section, key: str, example: str) -> list[_Section]:
    tables = top.keys.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise top.error(key, f"the budget has no [[{key}]]", example)
    blocks: list[list[tuple[int, str]]] = []
    for number, line in top.lines:
        if re.match(r"\s*\[\[", line):
            blocks.append([])
        if blocks:
            blocks[-1].append((number, line))
    own = (block for block in blocks if key in block[0][1].partition("]")[0])
    sections = [_Section(top.path, table, next(own, [])) for table in tables]
    for section in sections:
        if "prefer" in section.keys:
            cause = f"prefer stands inside a [[{key}]]"
            raise section.error("prefer", cause, "Move it to the top of the file.")
    return sections


def _requirements(section: _Section, top: _Section) -> list[Limit]:
    section.require_known("fact", *FACT_RULES, *_INHERITED)
    fact = section.name("fact")
    if not fact:
        raise section.error("fact", "this requirement names no fact", _FACT_EXAMPLE)
    texts = {rule: section.names(rule) for rule in FACT_RULES if rule in section.keys}
    if not texts or not all(texts.values()):
        raise section.error("fact", f"nothing is required of {fact}", _FACT_EXAMPLE)
    engines, allow = (section.names(key, top.names(key)) for key in _INHERITED)
    return [
        Requirement(fact, rule, Amount(0), engines, allow, section.line(rule), own)
        for rule, own in texts.items()
    ]


def _limits(section: _Section, top: _Section) -> list[Limit]:
    section.require_known("metric", *RULES, *_INHERITED)
    metric = section.name("metric")
    if not metric:
        raise section.error("metric", "this limit names no metric", _EXAMPLE)
    rules = [rule for rule in RULES if rule in section.keys]
    if not rules:
        raise section.error("metric", f"nothing limits {metric}", f"Add {' or '.join(RULES)}.")
    engines, allow = (section.names(key, top.names(key)) for key in _INHERITED)
    return [
        Limit(metric, rule, section.amount(rule), engines, allow, section.line(rule))
        for rule in rules
    ]
