"""One colour and one marker for each engine, the same in every figure and every report."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from ctbench.formats.engines import engine_specs
from ctbench.formats.variants import HARDENED

INK, MUTED, RULE = "#1c2430", "#5b6675", "#dde2e8"

# Okabe and Ito's colours, then Paul Tol's: both sets are made for colour-blind readers.
# Those that no engine of a report has as its own go to the others, in this order.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#882255", "#999933", "#117733", "#aa4499", "#44aa99", "#661100"),
)
_BASELINE = "#6f7782"


class Look(NamedTuple):
    """A hardened engine has its plain one's colour and marker, but dashed, hollow and hatched."""

    colour: str
    marker: str
    hardened: bool = False

    @property
    def dashes(self) -> str:
        return "--" if self.hardened else "-"

    @property
    def face(self) -> str:
        return "white" if self.hardened else self.colour


def family(engine: str) -> str:
    """`docker`, also for `Docker-hardened`."""
    return engine.lower().removesuffix(f"-{HARDENED}")


def looks(engines: Sequence[str]) -> dict[str, Look]:
    """`engines` has the baseline first; it is grey unless it has a colour of its own."""
    plain = {engine: family(engine) for engine in engines}
    families = list(dict.fromkeys(plain.values()))
    usual = {name: spec.colour for name, spec in engine_specs().items()}
    taken = {usual.get(own) for own in families}
    free = cycle(colour for colour in _COLOURS if colour not in taken)
    shared = {
        own: (usual.get(own) or (next(free) if place else _BASELINE), marker)
        for place, (own, marker) in enumerate(zip(families, cycle("os^Dv<>PXp*h")))
    }
    return {name: Look(*shared[own], name.lower() != own) for name, own in plain.items()}
