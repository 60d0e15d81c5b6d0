"""Finds the engine's declaration behind the name of a row."""

import re

from ctbench.formats.engines import EngineSpec, engine_specs


def can_be_shipped(row: str) -> bool:
    """Whether `ctbench ship` writes a layer for it."""
    spec = spec_of(row)
    return bool(spec and spec.yocto_packages is not None)


def spec_of(row: str) -> EngineSpec | None:
    """The engine's name may be followed by a variant's, and by a label such as a version."""
    specs = engine_specs()
    names = (name for name in specs if re.match(rf"{name}($|[- ])", row.casefold()))
    return specs.get(max(names, key=len, default=""))
