"""The plan: a TOML file of settings over a preset. docs/reference/plan.md describes every key."""

import copy
import json
import re
import tomllib
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from ctbench.formats import toml_limits
from ctbench.formats.errors import InputError

FORMAT = 1
PRESETS = ("smoke", "hour", "study", "gateway", "lee", "morabito", "babar", "small")
PRESET_FOLDER = Path(__file__).parent / "presets"

T = TypeVar("T")


class Setting(Generic[T]):
    """A key of the plan. Whoever uses a setting declares it, with the functions below.

    In a key such as `application.*.image`, the star stands for a name of the user's choice.
    """

    def __init__(self, key: str, default: T, expects: str, accepts: Callable[[Any], object]):
        self.key, self.default, self.expects, self.accepts = key, default, expects, accepts
        self.is_private = False


def private(setting: Setting[T]) -> Setting[T]:
    """Its value may hold a secret, so no record or message repeats it."""
    setting.is_private = True
    return setting


def whole(key: str, default: int, low: int, high: int) -> Setting[int]:
    expects = f"a whole number from {low} to {high}"
    return Setting(key, default, expects, lambda v: type(v) is int and low <= v <= high)


def number(key: str, default: float, low: float, high: float) -> Setting[float]:
    expects = f"a number from {low} to {high}"
    return Setting(key, default, expects, lambda v: type(v) in (int, float) and low <= v <= high)


def flag(key: str, default: bool) -> Setting[bool]:
    return Setting(key, default, "true or false, without quotes", lambda v: type(v) is bool)


def choice(key: str, default: str, options: Sequence[str]) -> Setting[str]:
    return Setting(key, default, f"one of {_quoted(options)}", lambda v: v in options)


def choices(key: str, default: list[str], options: Sequence[str]) -> Setting[list[str]]:
    """It may be empty only if the default is."""
    expects, one = f"a list of some of {_quoted(options)}, each once", options.__contains__
    return Setting(key, default, expects, lambda v: _is_set_of(v, one) and (v or not default))


def wholes(key: str, default: list[int], low: int, high: int) -> Setting[list[int]]:
    """It may be empty only if the default is."""
    one = whole(key, low, low, high).accepts
    expects = f"a list of whole numbers from {low} to {high}, each once, such as [{low}]"
    return Setting(key, default, expects, lambda v: _is_set_of(v, one) and (v or not default))


def texts(key: str, pattern: str, expects: str) -> Setting[list[str]]:
    one = text(key, "", pattern, expects).accepts
    return Setting(key, [], expects, lambda v: isinstance(v, list) and all(map(one, v)))


def paths(key: str, expects: str) -> Setting[str | list[str]]:
    """One path, or a list of them."""
    one, several = text(key, "", r"[^\x00-\x1f]*", expects), texts(key, r"[^\x00-\x1f]+", expects)
    return Setting(key, "", expects, lambda v: one.accepts(v) or several.accepts(v))


def _is_set_of(value: object, accepts: Callable[[Any], object]) -> bool:
    return isinstance(value, list) and all(map(accepts, value)) and len(value) == len(set(value))


def text(key: str, default: str, pattern: str, expects: str) -> Setting[str]:
    return Setting(key, default, expects, lambda v: type(v) is str and re.fullmatch(pattern, v))


def _quoted(options: Sequence[str]) -> str:
    return ", ".join(f'"{option}"' for option in options)


VERSION = Setting(
    "format", FORMAT, f"{FORMAT}; a higher one needs a newer ctbench", lambda v: v == 1
)
PRESET = choice("preset", "hour", PRESETS)

# These say how far to go or how to log in, not what is measured: editing them continues a run.
_OUTSIDE_DIGEST = {"format", "preset", "boots", "retries", "power_off", "shootout.seed"}
# A variant's runs are filed as a row of their own, with their own digest.
VARIANTS = "variant"
_OUTSIDE_DIGEST |= {"hardened", "only"}
# What a compose file says is part of the payload's digest, wherever the file lay.
_OUTSIDE_DIGEST |= {"compose", "skip_services", "update.to"}
# Power cuts follow the last measurement, so more of them continue a run too.
_OUTSIDE_DIGEST |= {"update.cuts", "update.seed"}
_OUTSIDE_DIGEST |= {"update.edge_cuts", "update.boot_cuts", "update.running_cuts"}
# A plan that spells out a former default keeps the digest that it had then.
_FORMER_DEFAULTS = {"board.governor": "unchanged"}
NAME = r"[a-z][a-z0-9-]{0,23}"
_TOKEN = "database.token"  # No digest depends on it, and no record names it.
WITHHELD, PRIVATE_DIGEST = "(private)", "digest of the private values"
_SHOWN = 200


class Plan:
    def __init__(
        self, values: Mapping[str, object], settings: Sequence[Setting[Any]], text: str, path: Path
    ) -> None:
        self._settings, defaults = settings, {one.key: one.default for one in settings}
        fixed = {key: default for key, default in defaults.items() if "*" not in key}
        self._values, self._defaults = {**fixed, **values}, defaults
        self.text, self.path = text, path
        self._source = text
        self.overlay = ""  # The variant whose compose file is laid over the plan's, if any.
        self._files: dict[str, list[Path]] = {}

    def __getitem__(self, setting: Setting[T]) -> T:
        return cast(T, self._values[setting.key])

    def with_overlay(self, variant: str) -> "Plan":
        other = copy.copy(self)
        other.overlay = variant
        return other

    def names(self, table: str) -> list[str]:
        """Those that the user gave to the tables below `table`, in the plan's order."""
        below = (key.split(".")[1] for key in self._values if key.startswith(f"{table}."))
        return list(dict.fromkeys(below))

    def of(self, name: str, setting: Setting[T]) -> T:
        return cast(T, self._values.get(setting.key.replace("*", name), setting.default))

    def files(self, setting: Setting[Any]) -> list[Path]:
        """Those that a key names, with one path or with a list."""
        named = [self[setting]] if isinstance(self[setting], str) else self[setting]
        return self._files.get(setting.key) or [self.path.parent / name for name in named if name]

    def name_files(self, setting: Setting[Any], files: Sequence[Path]) -> None:
        """As if the plan had this key. Its text gets their names, and nothing of their place."""
        self._files[setting.key] = list(files)
        self.add_key(setting, files[0].name if len(files) == 1 else [file.name for file in files])

    def add_key(self, setting: Setting[T], value: T) -> None:
        """Above the first table, in place of the plan's own."""
        self._values[setting.key] = value
        lines = self.text.split("\n")
        if self.states(setting) and (line := _line_of(setting.key, self.text)):
            # TOML allows a key only once. A list may take several lines.
            last = line
            while isinstance(setting.default, list) and "]" not in lines[last - 1].split("#")[0]:
                last += 1
            del lines[line - 1 : last]
        self.text = "\n".join([f"{setting.key} = {json.dumps(value, ensure_ascii=False)}", *lines])

    def states(self, setting: Setting[Any]) -> bool:
        """Whether this key stands in the plan's own file, with whatever value."""
        return setting.key in dict(_flatten(tomllib.loads(self._source)))

    def imply(self, setting: Setting[T], value: T) -> None:
        """Replaces the preset's value, but not the plan's own."""
        if not self.states(setting):
            self._values[setting.key] = value

    def with_text(self, text: str, values: Mapping[Setting[Any], object]) -> "Plan":
        """A copy, whose `text` is this one's but for these values."""
        other = Plan(self._values, self._settings, self._source, self.path)
        other._values |= {setting.key: value for setting, value in values.items()}
        other.text, other._files = text, self._files
        return other

    def with_tables(self, table: str, text: str) -> "Plan":
        """A copy, whose `text` is this one's but for the tables below `table`."""
        other, below = self.with_text(text, {}), f"{table}."
        other._values = {k: v for k, v in self._values.items() if not k.startswith(below)}
        other._values |= _flatten(tomllib.loads(text).get(table, {}), below)
        return other

    def error(self, key: str, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.path, _line_of(key, self._source))

    @property
    def boots(self) -> int:
        return cast(int, self._values["boots"])

    def public(self) -> dict[str, object]:
        """What records and messages may show of it."""
        return without_private(self._of_every_row(), self._settings)

    def _of_every_row(self) -> dict[str, object]:
        """Without the token and the variants' tables."""
        return {
            key: value
            for key, value in self._values.items()
            if key != _TOKEN and not key.startswith(f"{VARIANTS}.")
        }

    def digest(self) -> str:
        """Of the values that differ from their defaults, so a new key changes no old digest."""
        changed = {
            key: float(value) if isinstance(value, int) else value
            for key, value in departures(self._of_every_row(), self._defaults).items()
        }
        return f"{zlib.crc32(json.dumps(changed, sort_keys=True).encode()):08x}"


def departures(values: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
    """What a digest is made of: the values that bear on measuring, and are not their defaults."""
    return {
        key: value
        for key, value in values.items()
        if key not in _OUTSIDE_DIGEST
        and value not in (defaults.get(_declared(key)), _FORMER_DEFAULTS.get(key))
    }


def without_private(
    values: Mapping[str, object], settings: Iterable[Setting[Any]]
) -> dict[str, object]:
    """Puts `WITHHELD` for each private value, and adds one digest that shows a change of any.

    A digest of one short secret would confirm a guess of it. This one covers all the values
    together, and is half of a CRC-32 like the plan's digest, which covers them too.
    """
    keys = {setting.key for setting in settings if setting.is_private}
    held = {key: value for key, value in values.items() if value and _declared(key) in keys}
    if not held:
        return dict(values)
    digest = zlib.crc32(json.dumps(held, sort_keys=True).encode()) & 0xFFFF
    return {**values, **dict.fromkeys(held, WITHHELD), PRIVATE_DIGEST: f"{digest:04x}"}


def read(path: Path, settings: Iterable[Setting[Any]]) -> Plan:
    every: list[Setting[Any]] = [VERSION, PRESET, *settings]
    known = {setting.key: setting for setting in every}
    source = toml_limits.read(path)
    toml_limits.require_within(source, path)
    given = _parse(source, path, known)
    if not given:
        # An emptied file is more often an accident than a wish for an hour of defaults.
        raise InputError("The plan sets nothing.", 'Write at least: preset = "hour"', path)
    preset = PRESET_FOLDER / f"{given.get(PRESET.key, PRESET.default)}.toml"
    values = _parse(preset.read_text(encoding="utf-8"), preset, known) | given
    return Plan(values, every, source, path)


def _parse(source: str, path: Path, known: Mapping[str, Setting[Any]]) -> dict[str, object]:
    try:
        values = dict(_flatten(tomllib.loads(source)))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(
            f"This is not TOML: {error}.",
            'Write each key once, as key = value: text in "straight quotes", 1.5 with a point.',
            path,
            int(line[1]) if line else len(source.splitlines()),
        ) from None
    for key, value in values.items():
        setting = known.get(_declared(key))
        if not setting:
            cause, remedy = f"There is no key {key[:_SHOWN]!r}.", _suggest(key[:_SHOWN], known)
        elif "*" in setting.key and not re.fullmatch(NAME, name := key.split(".")[1]):
            cause = f"{name[:_SHOWN]!r} cannot be a name."
            remedy = "Use up to 24 small letters, digits and dashes, with a letter first."
        elif not setting.accepts(value):
            cause, remedy = f"{key} cannot be {_shown(setting, value)}.", f"Give {setting.expects}."
        else:
            continue
        raise InputError(cause, remedy, path, _line_of(key, source))
    return values


def _shown(setting: Setting[Any], value: object) -> str:
    """A refused value, unless it may hold a secret, as a table or a URL may under any key."""
    text = json.dumps(value, default=str)
    return "this" if setting.is_private or re.search(r"[{@=?]|://", text) else text[:_SHOWN]


def _declared(key: str) -> str:
    return re.sub(r"^(\w+)\.[^.]*\.", r"\1.*.", key)


def _flatten(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict) and prefix.count(".") < 2:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _suggest(key: str, known: Iterable[str]) -> str:
    import difflib  # Only a faulty plan pays for its memory.

    name = key.rpartition(".")[2].lower()
    namesakes = [other for other in known if other.rpartition(".")[2] == name]
    likely = difflib.get_close_matches(_declared(key.lower()), namesakes or known, 1) or namesakes
    if not likely:
        return "Remove it. `ctbench plan hour --keys` lists the keys."
    table, _, name = likely[0].replace("*", "NAME").rpartition(".")
    return f"Did you mean {name}, {f'below [{table}]' if table else 'above the first [table]'}?"


def _line_of(key: str, source: str) -> int | None:
    table = ""
    for number, line in enumerate(source.split("\n"), start=1):
        bare = re.sub(r"""[\s"']""", "", line)
        if header := re.match(r"\[+([^]]+)]", bare):
            table = header[1] + "."
            if header[1] == key:
                return number
        elif "=" in bare and f"{key}.".startswith(f"{table}{bare.partition('=')[0]}."):
            return number
    return None
