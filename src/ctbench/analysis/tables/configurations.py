"""What an exported table says of how it was measured, so that unlike tables are told apart.

Every row names its configuration by a short key. The traits themselves are long, so they stand
only in the first row of each engine and metric, where filtering by either leaves them.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from ctbench.analysis.model.configuration import Configuration, traits_of
from ctbench.analysis.tables.reader import Row, SamplesTable
from ctbench.formats.errors import InputError
from ctbench.hostutil.text import printable


class Cells(NamedTuple):
    key: str = ""
    traits: str = ""


class _Stored(msgspec.Struct, omit_defaults=True):
    traits: dict[str, str]
    label: str = ""  # The end of the engine's name, where unlike runs stand side by side.


# A table's path, an engine as that table spells it, and a key.
RowOrigin = tuple[str, str, str]


def cells(every: list[Configuration], engine: str) -> Cells:
    if not (traits := traits_of(every, engine)):
        return Cells()
    label = next(one.label for one in every if one.name == engine)
    stored = msgspec.json.encode(_Stored(traits, label), order="sorted")
    # The letter keeps a spreadsheet from taking it for a number.
    return Cells(f"c{hashlib.sha256(stored).hexdigest()[:8]}", stored.decode())


def stated_in(tables: Iterable[SamplesTable]) -> dict[RowOrigin, Configuration]:
    found: dict[RowOrigin, Configuration] = {}
    for table in tables:
        for row in table.rows:
            if row.traits and _place(table, row) not in found:
                found[_place(table, row)] = _configuration(table, row)
    return found


def named(table: SamplesTable, labelled: Mapping[RowOrigin, Configuration]) -> SamplesTable:
    """With each row under its configuration's name."""
    own = (labelled.get(_place(table, row)) for row in table.rows)
    pairs = zip(table.rows, own, strict=True)
    return table._replace(
        rows=[row._replace(engine=one.name) if one else row for row, one in pairs]
    )


def is_stated(table: SamplesTable, stated: Mapping[RowOrigin, Configuration]) -> bool:
    """Whether the configuration of every value is known."""
    return all(_place(table, row) in stated for row in table.rows if row.value is not None)


def _place(table: SamplesTable, row: Row) -> RowOrigin:
    return str(table.path), row.engine, row.configuration


def _configuration(table: SamplesTable, row: Row) -> Configuration:
    try:
        stored = msgspec.json.decode(row.traits, type=_Stored)
    except (msgspec.DecodeError, RecursionError):
        cause = "ctbench_traits is not as `export` wrote it"
        raise InputError(cause, "Export the table again.", table.path, row.line) from None
    traits = {printable(key): printable(value) for key, value in stored.traits.items()}
    engine = row.engine.removesuffix(f" {stored.label}")
    return Configuration(engine, traits, source=printable(table.path.name))
