"""Which updates were measured, and by which method each engine made them."""

from collections.abc import Collection

from ctbench.analysis.model import metrics
from ctbench.analysis.model.engines import spec_of
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.stats.summary import Summary, summary_of
from ctbench.formats.engines import UpdateKind
from ctbench.formats.suites import update

METHODS: tuple[UpdateKind, ...] = ("plain", "delta")

_ANY_ENGINE = {"plain": "a full update", "delta": "a delta"}


def sent(evidence: Evidence, engine: str, change: str, method: str) -> Summary:
    return summary_of(evidence, engine, update.WIRE.at(change=change, means=method).name)


def changes(evidence: Evidence) -> list[str]:
    """Those that some engine made, the user's own release first."""
    return [
        change
        for change in update.TITLES
        if any(methods_used(evidence, engine, change) for engine in evidence.engines)
    ]


def methods_used(evidence: Evidence, engine: str, change: str) -> list[UpdateKind]:
    return [method for method in METHODS if sent(evidence, engine, change, method).n]


def named_methods(evidence: Evidence, engine: str, patterns: Collection[str]) -> set[str]:
    """Those of the engine's whose data these patterns name."""
    return {
        method
        for change in update.TITLES
        for method in methods_used(evidence, engine, change)
        for pattern in patterns
        if metrics.matches(update.WIRE.at(change=change, means=method).name, pattern)
    }


def method_words(engine: str, method: str) -> str:
    """Such as `a static delta`."""
    known: dict[str, str] = {**_ANY_ENGINE, **_declared(engine)}
    return known.get(method, method)


def is_own(engine: str, method: str) -> bool:
    """What updates as the baseline does has no delta of its own."""
    return method == "plain" or not is_script(engine)


def is_script(engine: str) -> bool:
    """Whether the engine has no updater, so that a script of ctbench's replaces its files."""
    return _declared(engine) == _declared("baseline")


def _declared(engine: str) -> dict[str, str]:
    spec = spec_of(engine)
    return {str(method): words for method, words in spec.update_methods.items()} if spec else {}
