"""The units that convert into each other, and amounts as people type them."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

DAYS_A_YEAR = 365.25
DAYS_A_MONTH = DAYS_A_YEAR / 12

_LARGE = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_DECIMAL = {"": 1.0} | _LARGE
_BYTES = _DECIMAL | {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_SMALL = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}
_ELECTRIC = _SMALL | {"k": 1e3}


def _family(dimension: str, base: str, prefixes: dict[str, float], size: float = 1) -> "_Units":
    return {prefix + base: (dimension, factor * size) for prefix, factor in prefixes.items()}


_Units = dict[str, tuple[str, float]]
_UNITS: _Units = {
    **_family("size", "B", _BYTES),
    **_family("throughput", "B/s", _BYTES, 8),
    **_family("throughput", "B/h", _BYTES, 8 / 3600),
    **_family("throughput", "B/day", _BYTES, 8 / 86_400),
    **_family("throughput", "B/month", _BYTES, 8 / 86_400 / DAYS_A_MONTH),
    **_family("throughput", "B/year", _BYTES, 8 / 86_400 / DAYS_A_YEAR),
    **_family("throughput", "bit/s", _DECIMAL),
    **_family("throughput", "bps", _DECIMAL),
    **_family("time", "s", _SMALL),
    **_family("power", "W", _ELECTRIC),
    **_family("energy", "J", _ELECTRIC),
    **_family("energy", "Wh", {"": 1, "m": 1e-3}, 3600),
    **_family("instructions", " instructions", _LARGE),
    **_family("instruction rate", " instructions/s", _LARGE),
    "bytes": ("size", 1),
    "min": ("time", 60),
    "h": ("time", 3600),
    "%": ("share", 1),
    "pp": ("share", 1),
    "1/s": ("rate", 1),
    "/s": ("rate", 1),
}
_ANY_CASE = {name.lower(): name for name in _UNITS}
# Bits or bytes? Only the letter's case tells, so these are not folded.
_BITS_OR_BYTES = re.compile(
    r"([kKMGT]?|[KMGT]i)b(/[sS]|/h|/day|/month|/year)?|[mgt]b/s|[kKMGT]?Bps"
)
_B = re.compile(r"(?<![a-z])((?:[kmgt]i?)?)(b)(?=ps\b|[^a-z]|$)", re.I)
# As tools write them: Mbits/sec, MBytes/sec, MiB/sec.
_LONG_FORMS = (
    (r"(?: ?/ ?| an? | per )(hour|day|month|year)$", r"/\1"),  # And as people do: MiB a day.
    (r"/hour$", "/h"),
    (r"/d$", "/day"),
    (r"/ ?sec(ond)?$", "/s"),
    (r"bits/", "bit/"),
    (r"(?<=[kmgti])bytes?(?=/|$)", "B"),
)

# In a meter's log, units are often spelled out. The usual spelling of each comes first.
Metered = Literal["time", "power", "voltage", "current"]
_SPELLED_OUT = {"kilo": 1e3, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9}
_SPELLINGS: dict[Metered, tuple[str, ...]] = {
    "time": ("s", "sec", "secs", "second", "seconds"),
    "power": ("W", "watt", "watts"),
    "voltage": ("V", "volt", "volts"),
    "current": ("A", "amp", "amps", "ampere", "amperes"),
}
_LONG_TIMES = {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0, "days": 86_400.0}
OF_METERS: dict[str, tuple[Metered, float]] = {
    prefix + spelling: (quantity, scale)
    for quantity, spellings in _SPELLINGS.items()
    for spelling in spellings
    for prefix, scale in (_ELECTRIC | _SPELLED_OUT).items()
} | {unit: ("time", scale) for unit, scale in _LONG_TIMES.items()}

_AMOUNT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*(1/s|[^\d\s.,].*)?", re.I)


@cache
def spelled(unit: str) -> str:
    """The usual spelling of a known unit; any other as it is."""
    return unit if _BITS_OR_BYTES.fullmatch(unit) else _ANY_CASE.get(unit.lower(), unit)


@cache
def factor(unit: str, target: str) -> float | None:
    """What turns a value in `unit` into one in `target`; None if nothing does."""
    source, goal = _known(unit), _known(target)
    if source and goal:
        return source[1] / goal[1] if source[0] == goal[0] else None
    return 1.0 if not source and not goal and _folded(unit) == _folded(target) else None


@cache
def size(unit: str) -> float:
    """In the base unit of its kind; 1 for an unknown one."""
    return (_known(unit) or ("", 1.0))[1]


def _known(unit: str) -> tuple[str, float] | None:
    for long, short in _LONG_FORMS:
        unit = re.sub(long, short, unit, flags=re.I)
    return _UNITS.get(spelled(unit))


def _folded(unit: str) -> tuple[str, list[str]]:
    """Of an unknown unit such as kB/op, the case counts only where it tells bits from bytes."""
    return unit.lower(), [letter for _, letter in _B.findall(unit)]


@dataclass(frozen=True)
class Amount:
    """A number with the unit that the user gave it, which may be none."""

    number: float
    unit: str = ""

    @classmethod
    def parse(cls, text: str) -> "Amount | None":
        match = _AMOUNT.fullmatch(text.strip()) if len(text) < 100 else None
        return cls(float(match[1]), match[2] or "") if match else None

    def to(self, unit: str) -> float | None:
        scale = factor(self.unit, unit) if self.unit else 1.0
        return None if scale is None else self.number * scale

    def __str__(self) -> str:
        return f"{self.number:.12g} {self.unit}".strip()


def is_known(unit: str) -> bool:
    return _known(unit) is not None
