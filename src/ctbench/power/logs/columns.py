"""What the columns of a meter's log hold, read from their names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ctbench.formats.errors import InputError
from ctbench.hostutil.text import listed, quoted
from ctbench.hostutil.units import OF_METERS, Metered

Quantity = Metered | Literal["power factor"]

# No board draws megawatts, so letter case carries no meaning.
_UNITS = {unit.lower(): meaning for unit, meaning in OF_METERS.items()}

# Names that tell the quantity with no unit, the most telling first. Among several columns of
# one quantity they also pick the supply: `voltage_V` over `dp_V`, `Unix time` over `Run time`.
_NAMES: dict[Quantity, tuple[str, ...]] = {
    "time": (
        "(unix|epoch) ?(time|timestamp)?",
        "t|time|time ?stamp|date ?time|elapsed( time)?",
        ".*time|.*time ?stamp|date",
    ),
    "power": ("p|pwr|wattage|(a|act|active|real|true)? ?power",),
    "voltage": ("u|vbus|(bus|supply)? ?voltage",),
    "current": ("i|current|ibus",),
}
# In the right unit, but not what the board is fed with.
_ASIDE = re.compile(
    r"appar|reactive|limit|ripple|\b([uvip]?(max|min)(imum)?|[uvip]?set(point|ting)?|peak|rated)\b"
    r"|^voltage:.*(shunt|drop|\b([uv]?sh|v?sense|[uv]?ref|d[pmn]?|data|cc\d)\b)"
)
_BRACKETS = re.compile(r"(.*)[(\[]([^()\[\]]*)[)\]](.*)")
_POWER_FACTOR = re.compile(r"(p\.?f\.?|power ?factor|leistungsfaktor|cos ?\(?(φ|phi)\)?|λ)\W*")
_TOLD = -1
_UNNAMED = 4  # The rank of a column that only its unit tells, such as `Fan (W)`.


class Column(NamedTuple):
    """`scale` turns a cell into s, W, V or A; None when the header gives no unit."""

    place: int
    title: str
    quantity: Quantity
    scale: float | None
    rank: int

    @property
    def was_told(self) -> bool:
        return self.rank == _TOLD

    @property
    def option(self) -> str:
        """What names it on the command line, in the unit that it has."""
        unit = _usual_spelling(self.quantity, self.scale or 1)
        return f"--column {self.place + 1}={unit} for {quoted(self.title)}"


def parse_unit(text: str) -> tuple[Quantity, float] | None:
    return _UNITS.get(_plain(text).strip("()[] ").removesuffix(" dc").replace(" ", ""))


def recognise(titles: Sequence[str], told: Mapping[str, str]) -> list[Column]:
    """`told` gives units by title or by number from 1, and outranks the header."""
    units = {_plain(key): unit for key, unit in told.items()}
    columns = []
    for place, title in enumerate(titles):
        unit = parse_unit(units.get(_plain(title)) or units.get(str(place + 1), ""))
        if unit:
            columns.append(Column(place, title or f"column {place + 1}", *unit, _TOLD))
        elif column := _column(place, title):
            columns.append(column)
    return columns


def unmatched(titles: Sequence[str], told: Mapping[str, str]) -> list[str]:
    known = {*map(_plain, titles), *(str(place + 1) for place in range(len(titles)))}
    return [key for key in told if _plain(key) not in known]


def choose_power(columns: Sequence[Column]) -> list[Column]:
    """The columns whose product is the power: watts, or else volts and amps, or amps alone."""
    told = {column.quantity for column in columns if column.rank == _TOLD} - {"time"}
    if (not told or "power" in told) and (power := choose(columns, "power")):
        pair = [c for c in columns if c.quantity in ("voltage", "current") and c.scale]
        currents = [column for column in pair if column.quantity == "current"]
        # Beside a plain voltage and current, `Fan (W)` may be another channel.
        is_aside = power.rank == _UNNAMED and "power" not in _plain(power.title)
        if len({column.quantity for column in pair}) == 2 and (not power.scale or is_aside):
            raise _undecided("power", [power, *currents])
        return [power]
    if not (current := choose(columns, "current")):
        return []
    others = {_channel(c) for c in columns if c.quantity == "current"} - {_channel(current)}
    own = [c for c in columns if c.rank == _TOLD or _channel(c) not in others - {""}]
    return list(filter(None, (choose(own, "voltage"), current)))


def choose(columns: Sequence[Column], quantity: Quantity) -> Column | None:
    doubts = {c: (c.rank, c.scale is None) for c in columns if c.quantity == quantity}
    best = [column for column, doubt in doubts.items() if doubt == min(doubts.values())]
    if len(best) > 1:
        raise _undecided(quantity, best)
    return best[0] if best else None


def power_factor(titles: Sequence[str]) -> Column | None:
    for place, title in enumerate(titles):
        if _POWER_FACTOR.fullmatch(_plain(title).replace("_", " ")):
            return Column(place, title, "power factor", 0.01 if "%" in title else 1.0, 0)
    return None


def without_units(columns: Sequence[Column]) -> InputError:
    units = [(column.place + 1, _usual_spelling(column.quantity)) for column in columns]
    options = (f"--column {number}={unit} or --column {number}=m{unit}" for number, unit in units)
    return InputError(
        f"no unit is given for {listed(quoted(column.title) for column in columns)}",
        f"Put it in the header, as in `power (mW)`, or give {', and '.join(options)}.",
    )


def _usual_spelling(quantity: Quantity, scale: float = 1) -> str:
    return next(unit for unit, meaning in OF_METERS.items() if meaning == (quantity, scale))


def _undecided(quantity: Quantity, columns: list[Column]) -> InputError:
    cause = f"several columns could give the {quantity}: {listed(quoted(c.title) for c in columns)}"
    return InputError(cause, f"Add the right one: {', or '.join(c.option for c in columns)}.")


def _channel(column: Column) -> str:
    """What `USB(mA)` shares with `USB Voltage(V)`, and `I2` with `U2`."""
    name = _name_and_unit(column.title)[0]
    return re.sub(r"volt(age)?|current|\b[uvi](?=\d|\b|in|out)| ", "", name)


def _name_and_unit(title: str) -> tuple[str, tuple[Quantity, float] | None]:
    name, unit = _plain(title), None
    if brackets := _BRACKETS.fullmatch(name):
        unit = parse_unit(brackets[2])
        # A time's brackets may hold a zone or a pattern; other units are not ours, such as mWh.
        if unit or re.search("utc|gmt|local|iso|unix|:", brackets[2]):
            name = brackets[1] + brackets[3]
    elif ending := re.fullmatch(r"(|.*[\s_/.-])(\w+?)( dc)?", name.replace("_", " ")):
        if unit := parse_unit(ending[2]):
            name = ending[1]
        elif "." in name:  # Joulescope: JS220-001234.i
            name = ending[2]
    return re.sub(r"[\s_/.-]+", " ", name).strip().removesuffix(" in"), unit


def _column(place: int, title: str) -> Column | None:
    name, unit = _name_and_unit(title)
    for quantity, patterns in _NAMES.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, name) and (not unit or unit[0] == quantity):
                return Column(place, title, quantity, unit[1] if unit else None, rank)
    if not unit or _plain(title) == "min" or _ASIDE.search(f"{unit[0]}: {name}"):
        return None
    return Column(place, title, *unit, 1 if not name else 3 if "main" in name.split() else _UNNAMED)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().lstrip("# ").split())
