"""Which updates were measured, and by what means each engine made them."""

from collections.abc import Collection

from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.stats.summary import Summary, summary_of
from ctbench.formats.engines import UpdateKind, engine_specs
from ctbench.formats.suites import update

WAYS: tuple[UpdateKind, ...] = ("plain", "delta")

_ANY_ENGINE = {"plain": "a full update", "delta": "a delta"}


def sent(evidence: Evidence, engine: str, change: str, way: str) -> Summary:
    return summary_of(evidence, engine, update.WIRE.at(change=change, means=way).name)


def changes(evidence: Evidence) -> list[str]:
    """Those that some engine made, the user's own release first."""
    return [
        change
        for change in update.TITLES
        if any(ways(evidence, engine, change) for engine in evidence.engines)
    ]


def ways(evidence: Evidence, engine: str, change: str) -> list[UpdateKind]:
    return [way for way in WAYS if sent(evidence, engine, change, way).n]


def named_ways(evidence: Evidence, engine: str, patterns: Collection[str]) -> set[str]:
    """Those of the engine's whose data these patterns name."""
    return {
        way
        for change in update.TITLES
        for way in ways(evidence, engine, change)
        for pattern in patterns
        if metrics.matches(update.WIRE.at(change=change, means=way).name, pattern)
    }


def means(engine: str, way: str) -> str:
    """Such as `a static delta`."""
    known: dict[str, str] = {**_ANY_ENGINE, **_declared(engine)}
    return known.get(way, way)


def is_own(engine: str, way: str) -> bool:
    """What updates as the baseline does has no delta of its own."""
    return way == "plain" or _declared(engine) != _declared("baseline")


def _declared(engine: str) -> dict[str, str]:
    """A name may be followed by `-hardened`, and by a version."""
    plain = engine.casefold().partition(" ")[0].removesuffix("-hardened")
    spec = engine_specs().get(plain)
    return {str(way): words for way, words in spec.update_methods.items()} if spec else {}
