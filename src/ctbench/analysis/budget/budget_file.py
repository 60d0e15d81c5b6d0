"""Reads a budget file. docs/reference/budget.md describes it."""

import math
import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ctbench.analysis.budget.device import UPDATE_METHODS, DeviceSpec
from ctbench.formats import faults, toml_limits
from ctbench.formats.errors import InputError
from ctbench.formats.suites import update
from ctbench.hostutil.text import printable, quoted, suggestion
from ctbench.hostutil.units import Amount

FORMAT = 1
RULES = ("max", "min", "max_overhead", "max_regression")
ALLOWABLE = ("inconclusive", "missing", "failed")
FACT_RULES = ("is", "is_not")

_INHERITED = ("engines", "allow")
_EXAMPLE = 'Write [[limit]], then metric = "workload.memory_corrected" and max_overhead = "20 MiB".'
_FACT_EXAMPLE = 'Write [[require]], then fact = "memory limit" and is = "holds".'
_DEVICE_EXAMPLE = (
    'A whole [device] has ram = "512 MiB", flash = "8 GB", endurance = 3000, '
    'write_amplification = 8, years = 10, updates_per_month = 2 and data_allowance = "50 MB".'
)
_MOST = 10_000_000
_NAME = Annotated[str, msgspec.Meta(pattern=r"\S")]
_Lines = list[tuple[int, str]]  # Each with its number.


@dataclass(frozen=True)
class Condition:
    """One thing that a budget asks of engines. As a string, it is the rule in words."""

    metric: str  # What the rule is on.
    rule: str
    _: KW_ONLY
    engines: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    line: int | None = None


@dataclass(frozen=True)
class Limit(Condition):
    """On a metric, or on all that match a pattern with *."""

    amount: Amount

    def __str__(self) -> str:
        return f"{self.rule.replace('_', ' ')} {self.amount}"


@dataclass(frozen=True)
class Requirement(Condition):
    """On a fact."""

    texts: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.rule.replace('_', ' ')} {' or '.join(map(quoted, self.texts))}"


@dataclass(frozen=True)
class DeviceLimit(Condition):
    """On an aspect of the `[device]` table, which has the amount."""

    words: str

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True)
class Budget:
    path: Path
    baseline: str | None
    limits: Sequence[Condition]
    prefer: tuple[str, ...] = ()  # Metrics, the one that matters most first.
    prefer_line: int | None = None
    device: DeviceSpec | None = None


@dataclass(frozen=True)
class _Section:
    """The top of the file or one of its tables, able to say on which line a key stands."""

    path: Path
    keys: dict[str, Any]
    lines: _Lines
    top: "_Section | None" = None

    def line(self, key: str) -> int | None:
        own = (n for n, text in self.lines if re.match(rf"\W*{re.escape(key)}\b", text))
        return next(own, self.lines[0][0] if self.lines else None)

    def error(self, key: str, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.path, self.line(key))

    def require_known(self, *known: str) -> None:
        for key in self.keys:
            if key not in known:
                raise self.error(key, f"{quoted(key)} is not a key here", suggestion(key, known))

    def typed(self, key: str, kind: object, cause: str, remedy: str) -> Any:
        """The key's value, or None if it is absent."""
        try:
            return msgspec.convert(self.keys[key], kind) if key in self.keys else None
        except msgspec.ValidationError:
            raise self.error(key, cause, remedy) from None

    def name(self, key: str) -> str | None:
        value = self.typed(key, _NAME, f"{key} is not a name", "Write one name, in quotes.")
        return printable(value) if value else None

    def names(self, key: str) -> tuple[str, ...]:
        """A table that lacks the key has the names at the top of the file."""
        inherited = self.top.names(key) if self.top else ()
        cause, remedy = f"{key} is not a list of names", f'Write {key} = ["…", "…"].'
        if (value := self.typed(key, str | list[str], cause, remedy)) is None:
            return inherited
        names = [value] if isinstance(value, str) else value
        for name in names:
            if key == "allow" and name.lower() not in ALLOWABLE:
                cause = f"{quoted(name)} cannot be allowed"
                raise self.error(key, cause, suggestion(name, ALLOWABLE))
        return tuple(printable(name).casefold() for name in names)

    def scope(self, key: str) -> dict[str, Any]:
        """What the condition that this key states has in common with all others."""
        return {name: self.names(name) for name in _INHERITED} | {"line": self.line(key)}

    def amount(self, key: str) -> Amount:
        cause = f"{key} = {quoted(str(self.keys[key]))} is not an amount"
        remedy = 'Write a number with a decimal point and its unit, as in "12.5 MiB" or "5 %".'
        amount = Amount.parse(str(self.typed(key, str | int | float, cause, remedy)))
        if amount is None or not math.isfinite(amount.number):
            raise self.error(key, cause, remedy)
        return amount

    def size(self, key: str, example: str, *, each: str = "") -> Amount | None:
        """Bytes, with a unit. `each` is a time that may follow it."""
        if key not in self.keys:
            return None
        amount = self.amount(key)
        if each and amount.unit and (rate := amount.to(f"MiB/{each}")) is not None:
            amount = Amount(float(f"{rate:.6g}"), "MiB")
        if not amount.unit or (amount.to("MiB") or 0) <= 0:
            cause = f"{key} = {quoted(str(self.keys[key]))} is not a size"
            raise self.error(key, cause, f'Write bytes with their unit, as in {key} = "{example}".')
        return amount

    def number(self, key: str, least: float, *nouns: str) -> float | None:
        if key not in self.keys:
            return None
        amount = self.amount(key)
        if amount.unit.lower() not in ("", *nouns) or not least <= amount.number <= _MOST:
            cause = f"{key} = {quoted(str(self.keys[key]))} is out of its range"
            raise self.error(key, cause, f"Write a plain number from {least:g} to {_MOST}.")
        return amount.number

    def count(self, key: str) -> int | None:
        number = self.number(key, 0)
        if number is not None and number % 1:
            raise self.error(key, f"{key} = {number:g} is not a whole number", f"Write {key} = 1.")
        return None if number is None else int(number)

    def choice(self, key: str, known: Collection[str]) -> str | None:
        name = self.name(key)
        if name and name.lower() not in known:
            raise self.error(key, f"{key} cannot be {quoted(name)}", suggestion(name, known))
        return name and name.lower()

    def choices(self, key: str, known: Collection[str]) -> tuple[str, ...]:
        names = self.names(key) if key in self.keys else ()
        for name in (name for name in names if name not in known):
            raise self.error(key, f"{key} cannot hold {quoted(name)}", suggestion(name, known))
        return tuple(dict.fromkeys(names))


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
    top.require_known("format", "baseline", "prefer", "limit", "require", "device", *_INHERITED)
    if document.get("format", FORMAT) != FORMAT:
        cause = f"this is budget format {printable(document['format'])}, not {FORMAT}"
        remedy = f"Write format = {FORMAT}, with no quotes; for a later format, update ctbench."
        raise top.error("format", cause, remedy)
    limits: list[Condition] = []
    for table in _tables(top, "limit", _EXAMPLE):
        limits += _limits(table)
    for table in _tables(top, "require", _FACT_EXAMPLE):
        limits += _requirements(table)
    device = None
    if section := _device_table(top):
        device, scope = _device(section), section.scope("")
        asked = device.asked() | device.asked_of_failures()
        limits += [DeviceLimit(key, "max", said, **scope) for key, said in asked.items()]
    prefer = top.names("prefer")
    if not limits and not ((prefer or device) and may_only_prefer):
        raise top.error("limit", "the budget has no [[limit]]", _EXAMPLE)
    return Budget(path, top.name("baseline"), limits, prefer, top.line("prefer"), device)


def _device_table(top: _Section) -> _Section | None:
    table = top.typed("device", dict, "device is not one table", _DEVICE_EXAMPLE)
    if table is None:
        return None
    first = top.line("device") or 0
    return _table(top, "[device]", table, [line for line in top.lines if line[0] >= first])


def _device(section: _Section) -> DeviceSpec:
    section.require_known(*(field.name for field in fields(DeviceSpec)), *_INHERITED)
    is_cycles = "endurance" in section.keys and section.amount("endurance").unit in ("", "cycles")
    cycles = section.number("endurance", 1, "cycles") if is_cycles else None
    given: dict[str, Any] = {
        "ram": section.size("ram", "512 MiB"),
        "flash": section.size("flash", "8 GB"),
        "endurance": Amount(cycles) if cycles else section.size("endurance", "20 TB"),
        "write_amplification": section.number("write_amplification", 1),
        "years": section.number("years", 0.01, "year", "years"),
        "updates_per_month": section.number("updates_per_month", 0),
        "data_allowance": section.size("data_allowance", "50 MB", each="month"),
        "releases_kept": section.count("releases_kept"),
        "starts_per_day": section.number("starts_per_day", 0),
        "restarts_per_day": section.number("restarts_per_day", 0),
        "log_lines_per_day": section.number("log_lines_per_day", 0),
        "uptime_days": section.number("uptime_days", 0.01, "day", "days"),
        "change": section.choice("change", update.TITLES),
        "means": section.choice("means", UPDATE_METHODS),
        "power_cuts_per_year": section.number("power_cuts_per_year", 0.001),
        "service_calls": section.number("service_calls", 0.001),
        "survives": section.choices("survives", faults.FAULT_TITLES),
    }
    needs = {
        "endurance": ("flash", "write_amplification") if cycles else (),
        "years": () if given["flash"] or given["ram"] else ("endurance",),
        "uptime_days": ("ram",),
        "restarts_per_day": () if given["flash"] else ("ram",),
        "log_lines_per_day": () if given["flash"] else ("ram",),
        "releases_kept": ("flash", "updates_per_month"),
        "write_amplification": ("endurance",),
        "data_allowance": ("updates_per_month",),
        "service_calls": ("power_cuts_per_year",),
    }
    for key, others in needs.items():
        if given[key] is not None and (lacking := [other for other in others if not given[other]]):
            cause = f"{key} has no effect without {' and '.join(lacking)}"
            raise section.error(key, cause, _DEVICE_EXAMPLE)
    device = DeviceSpec(**{key: value for key, value in given.items() if value is not None})
    if not (device.aspects or device.power_cuts_per_year or device.survives):
        raise section.error("device", "[device] says nothing of the device", _DEVICE_EXAMPLE)
    return device


def _tables(top: _Section, key: str, example: str) -> list[_Section]:
    tables = top.typed(key, list[dict[str, Any]], f"the budget has no [[{key}]]", example) or []
    blocks: list[_Lines] = []
    for number, line in top.lines:
        if re.match(r"\s*\[\[", line):
            blocks.append([])
        if blocks:
            blocks[-1].append((number, line))
    own = (block for block in blocks if key in block[0][1].partition("]")[0])
    return [_table(top, f"a [[{key}]]", table, next(own, [])) for table in tables]


def _table(top: _Section, name: str, keys: dict[str, Any], lines: _Lines) -> _Section:
    section = _Section(top.path, keys, lines, top)
    if "prefer" in keys:
        cause = f"prefer is inside {name}"
        raise section.error("prefer", cause, "Move it to the top of the file.")
    return section


def _requirements(section: _Section) -> list[Requirement]:
    section.require_known("fact", *FACT_RULES, *_INHERITED)
    fact = section.name("fact")
    if not fact:
        raise section.error("fact", "this requirement names no fact", _FACT_EXAMPLE)
    texts = {rule: section.names(rule) for rule in FACT_RULES if rule in section.keys}
    if not texts or not all(texts.values()):
        raise section.error("fact", f"nothing is required of {fact}", _FACT_EXAMPLE)
    return [Requirement(fact, rule, own, **section.scope(rule)) for rule, own in texts.items()]


def _limits(section: _Section) -> list[Limit]:
    section.require_known("metric", *RULES, *_INHERITED)
    metric = section.name("metric")
    if not metric:
        raise section.error("metric", "this limit names no metric", _EXAMPLE)
    rules = [rule for rule in RULES if rule in section.keys]
    if not rules:
        raise section.error("metric", f"nothing limits {metric}", f"Add {' or '.join(RULES)}.")
    return [Limit(metric, rule, section.amount(rule), **section.scope(rule)) for rule in rules]
