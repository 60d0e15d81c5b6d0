"""Nested tables of settings: laying one over another, listing their values, and writing TOML."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ctbench.formats.variants import Document

Place = tuple[str, ...]  # The keys that lead to a value.


def merged(below: Document, above: Document) -> dict[str, Any]:
    """Tables are joined, and any other value is replaced."""
    result = dict(below)
    for key, value in above.items():
        are_tables = isinstance(value, dict) and isinstance(below.get(key), dict)
        result[key] = merged(below[key], value) if are_tables else value
    return result


def leaves(document: Document, above: Place = ()) -> Iterator[tuple[Place, Any]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def value_at(document: Document, place: Place) -> Any:
    """None where it has none."""
    found: Any = document
    for key in place:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def dotted(place: Sequence[str]) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _text(key) for key in place)


def toml(document: Document) -> str:
    return "\n".join(_tables(document, ()))


def toml_value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, dict):
        pairs = (f"{dotted([key])} = {toml_value(one)}" for key, one in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return _text(value) if isinstance(value, str) else json.dumps(value)


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _tables(table: Document, place: Place) -> Iterator[str]:
    plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
    lines = [f"{dotted([key])} = {toml_value(value)}\n" for key, value in plain.items()]
    if place and (plain or not table):
        lines.insert(0, f"[{dotted(place)}]\n")
    if lines:
        yield "".join(lines)
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _tables(value, (*place, key))
