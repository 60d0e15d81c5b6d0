"""A plan's `[variant.NAME]` tables, and the rows that they and the engines come to."""

import math
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

from ctbench.formats import settings
from ctbench.formats.apps.applications import COMPOSE
from ctbench.formats.engines import EngineSpec, engine_names, engine_specs
from ctbench.formats.plan import (
    VARIANTS,
    WITHHELD,
    Plan,
    Setting,
    choice,
    flag,
    private,
    text,
    texts,
    whole,
)
from ctbench.formats.results import VariantRecord
from ctbench.formats.variants import HARDENED, Variant, documents


def _is_plain(value: object) -> bool:
    """Whether JSON and TOML can both hold it."""
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int)


def _is_variable(name: str, value: object) -> bool:
    is_text = isinstance(value, str) and value.isprintable()
    return is_text and bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII))


def _table(key: str, example: str, accepts: Callable[[Any], bool]) -> Setting[dict[str, Any]]:
    def is_table(value: object) -> bool:
        return isinstance(value, dict) and accepts(value)

    return private(Setting(f"variant.*.{key}", {}, f"a table such as {example}", is_table))


ONLY = texts("only", r"[a-z][a-z0-9-]*", 'a list of rows, such as ["baseline", "docker-lean"]')
ENGINE = choice("variant.*.engine", "", engine_names())
_FIELDS: tuple[Setting[Any], ...] = (
    ENGINE,
    _table("settings", '{ log-driver = "local" }', _is_plain),
    text("variant.*.runtime", "", r"([a-z][a-z0-9-]*)?", 'a program\'s name, such as "crun"'),
    _table("environment", '{ GOGC = "50" }', lambda v: all(map(_is_variable, v, v.values()))),
    _table("containerd", '{ disabled_plugins = ["io.containerd.grpc.v1.cri"] }', _is_plain),
    whole("variant.*.zram_mib", 0, 0, 65536),
    flag("variant.*.persistent_journal", False),
    text("variant.*.compose", "", r"[^\x00-\x1f]*", 'a compose file\'s path, such as "lean.yaml"'),
)
SETTINGS = (ONLY, *_FIELDS)

_OF_THE_SYSTEM = ("environment.", "zram_mib", "persistent_journal")
_PUBLIC = (
    r"compose|GO(GC|MEMLIMIT|MAXPROCS|DEBUG)|exec-opts|storage-opts|mountopt|max-file|compress"
    r"|(.*[-_])?(runtime|driver|backend|logger|manager|level|plugins|size|mode)"
)


def variants(plan: Plan) -> list[Variant]:
    """Those of the plan's tables, in its order."""
    return [
        hardened_if_asked(
            plan,
            Variant(name=name, **{one.key.split(".")[2]: plan.of(name, one) for one in _FIELDS}),
        )
        for name in plan.names(VARIANTS)
    ]


def rows(plan: Plan, engines: Iterable[str]) -> list[Variant]:
    """What is measured where these engines are: each as installed, and then its variants."""
    every = _every_row(plan, engines)
    return [one for one in every if not plan[ONLY] or {one.key, one.row} & {*plan[ONLY]}]


def row_called(plan: Plan, name: str) -> Variant | None:
    """By its `key` or its `row`."""
    return next(
        (one for one in _every_row(plan, engine_names()) if name in (one.key, one.row)), None
    )


def _every_row(plan: Plan, engines: Iterable[str]) -> list[Variant]:
    named, found = variants(plan), []
    for engine in engines:
        found.append(hardened_if_asked(plan, Variant(engine)))
        found += [one for one in named if one.engine == engine]
    return found


def hardened_if_asked(plan: Plan, variant: Variant) -> Variant:
    is_asked = plan[settings.HARDENED] or variant.short_name == HARDENED
    return variant._replace(hardened=is_asked and engine_specs()[variant.engine].can_harden)


def plan_of(plan: Plan, variant: Variant) -> Plan:
    """As that row sees it. Variants with one compose file share its stack on the card."""
    alike = (one.name for one in variants(plan) if one.compose == variant.compose)
    return plan.with_overlay(next(alike) if variant.compose else "")


def needs_own_store(variant: Variant) -> bool:
    """Unless each of its keys is known to leave no trace in a store."""
    sharing = (*_OF_THE_SYSTEM, *engine_specs()[variant.engine].tuning.sharing_store)
    keys = (".".join(place) for place, _ in documents.leaves(variant.changes()))
    return not all(key.startswith(sharing) for key in keys)


def stores(plan: Plan, engine: str) -> int:
    """How many the engine's rows need."""
    own = [needs_own_store(one) for one in rows(plan, [engine])]
    return sum(own) + (not all(own))


def record(variant: Variant, digest: str) -> VariantRecord:
    leaves = documents.leaves(variant.changes())
    keys = {documents.dotted(place): shown(place, value) for place, value in leaves}
    return VariantRecord(engine=variant.engine, name=variant.name, digest=digest, keys=keys)


def is_current(plan: Plan, recorded: VariantRecord | None) -> bool:
    """False for the run of a variant that has been edited or removed since."""
    if not recorded:
        return True
    own = row_called(plan, Variant(recorded["engine"], recorded["name"]).key)
    if own and own.compose:  # Only the card knows what that comes to.
        return record(own, "")["keys"] == recorded["keys"]
    return own is not None and own.digest() == recorded["digest"]


def may_hold_secret(variant: Variant) -> bool:
    return WITHHELD in record(variant, "")["keys"].values()


def shown(place: documents.Place, value: object) -> str:
    """As TOML. A text is withheld, unless its key is known to hold no password or token."""
    if place == ("compose",):
        value = PurePath(str(value)).name  # Nothing of its place, as with the plan's own.
    is_public = isinstance(value, int | float) or re.fullmatch(_PUBLIC, place[-1])
    return documents.toml_value(value) if is_public else WITHHELD


def table(variant: Variant) -> str:
    """As a plan has it."""
    lines = [f"[{VARIANTS}.{variant.name}]", f'engine = "{variant.engine}"']
    for place, value in documents.leaves(variant.changes()):
        lines.append(f"{documents.dotted(place)} = {documents.toml_value(value)}")
    return "\n".join(lines) + "\n"


def check(plan: Plan) -> None:
    """Refuses a variant that could not be measured as it is written."""
    for name in tomllib.loads(plan.text).get(VARIANTS, {}):
        if not plan.of(name, ENGINE):
            cause = f"The variant {name[:40]} has no engine."
            raise plan.error(f"{VARIANTS}.{name}", cause, f"Give engine: {ENGINE.expects}.")
    for variant in variants(plan):
        for key, cause, remedy in _faults(plan, variant, engine_specs()[variant.engine]):
            raise plan.error(f"{VARIANTS}.{variant.name}{key}", cause, remedy)
    for name in plan[ONLY]:
        if not row_called(plan, name):
            known = ", ".join(one.key for one in variants(plan)) or "ENGINE-NAME"
            remedy = f"Name an engine, or a variant's row: {known}."
            raise plan.error(ONLY.key, f"There is no row {name[:60]}.", remedy)


def _faults(plan: Plan, variant: Variant, spec: EngineSpec) -> Iterable[tuple[str, str, str]]:
    """Each with the key that it lies in, its cause and its remedy."""
    rename = "Give the variant another name."
    others = (name for name in engine_names() if len(name) > len(spec.name))
    if any(f"{variant.key}-".startswith(f"{name}-") for name in others):
        yield "", f"{variant.key} would pass for another engine.", rename
    if [one.key for one in variants(plan)].count(variant.key) > 1:
        yield "", f"Two variants would have the row {variant.key}.", rename
    if variant.short_name == HARDENED and not spec.can_harden:
        yield "", f"{spec.name} has no hardened settings.", "Name another engine."
    if variant.short_name == HARDENED and plan[settings.HARDENED]:
        yield "", "The plan hardens every engine already.", "Remove this table, or that key."
    if variant.short_name.endswith(f"-{HARDENED}") or (
        variant.short_name == HARDENED and variant.changes()
    ):
        yield "", f"The name {HARDENED} is that of a built-in variant.", rename
    if variant.compose and not plan[COMPOSE]:
        cause = "The plan has no compose file for this one to be laid over."
        yield ".compose", cause, "Name one with the key compose, or with --compose."
    if variant.environment and not spec.units:
        yield ".environment", f"{spec.name} has no daemon to give variables to.", "Remove this."
    for key in ("settings", "runtime", "containerd"):
        if getattr(variant, key) and key not in spec.tuning.takes:
            takers = [name for name, one in engine_specs().items() if key in one.tuning.takes]
            cause = f"A variant of {spec.name} cannot have {key}."
            yield f".{key}", cause, f"Remove it. It is for {', '.join(takers)}."
    for place, _ in documents.leaves(variant.changes()):
        if refusal := spec.tuning.refusal(place):
            yield f".{'.'.join(place)}", f"{documents.dotted(place)} {refusal}.", "Remove it."
