"""`--tune`: tries each engine's catalogue, then measures the combination of what helped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctbench.analysis.ranking import tuning
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.tuning import Effect
from ctbench.applications import preparation
from ctbench.applications.compose import health_advice
from ctbench.formats import cuts, planning, settings
from ctbench.formats.apps import applications
from ctbench.formats.engines import engine_specs
from ctbench.formats.plan import Plan
from ctbench.formats.variants import TuningOption, Variant, documents, planned
from ctbench.targets import plan_edits

TRIALS, CUT_TRIALS, CONFIRMATION = "trials", "cut-trials", "confirmation"
STAGES = {
    TRIALS: "each setting alone",
    CUT_TRIALS: "power cuts for the settings that are meant for them",
    CONFIRMATION: "fresh boots for the settings that helped, together",
}
BOOTS = 3  # With two, an interval is too wide to show anything.
FEWER_CHECKS = "fewer-checks"

# Runs a plan, with its results in a folder, and judges those runs.
Measure = Callable[[Plan, Path], Choice]
Catalogues = Mapping[str, Sequence[TuningOption]]


@dataclass
class Tuned:
    """One engine's."""

    default: Variant
    tried: list[tuple[TuningOption, Effect]]
    failure: str  # Of the engine as it is installed.
    advice: Effect | None  # Of longer intervals between health checks.
    combined: list[TuningOption] = field(default_factory=list)
    combination: Effect | None = None

    @property
    def variant(self) -> Variant:
        keys: dict[str, Any] = {}
        for option in self.combined:
            keys = documents.merged(keys, option.variant.changes())
        engine = self.default.engine
        return Variant(engine, f"{engine}-tuned", **keys)

    @property
    def is_recommended(self) -> bool:
        return bool(self.combination and self.combination.helps)


def catalogues(engines: Iterable[str] = ()) -> dict[str, Sequence[TuningOption]]:
    """Of these engines, or of all, where they have one."""
    specs = engine_specs()
    return {e: specs[e].tuning.catalogue for e in engines or specs if specs[e].tuning.catalogue}


def tune(plan: Plan, offered: Catalogues, output: Path, measure: Measure) -> list[Tuned]:
    """Of those engines among `offered` that the target turns out to have."""
    plan = plan_edits.changed(plan, {planned.ONLY: []})
    own = planned.variants(plan)
    # Power cuts imply the update suite, which the trials keep though they make no cuts.
    bare = plan_edits.with_variants(plan_edits.spelled_out(plan, planning.SUITES), [])
    every = [option for options in offered.values() for option in options]
    plain = [option for option in every if not option.is_for_power_cuts]
    advised = _fewer_checks(plan, offered, output)

    # A setting that this engine lacks fails each time, so it is not tried often.
    short = {settings.BOOTS: BOOTS, settings.RETRIES: min(plan[settings.RETRIES], 1)}
    trials = plan_edits.changed(bare, {**short, **dict.fromkeys(cuts.COUNTS, 0)})
    choice = measure(
        plan_edits.with_variants(trials, [*map(_variant, plain), *advised]), output / TRIALS
    )
    found = []
    for default in planned.rows(bare, offered):
        if default.row in choice.findings.evidence.engines:
            advice = (_effect(choice, plan, one) for one in advised if one.engine == default.engine)
            tried, failure = (
                _tried(choice, plan, default, plain),
                tuning.failure(choice, default.row),
            )
            found.append(Tuned(default, tried, failure, next(advice, None)))

    present = [one.default.engine for one in found]
    for_cuts = [one for one in every if one.is_for_power_cuts and one.variant.engine in present]
    if for_cuts and cuts.total(plan):
        trials = plan_edits.with_variants(plan_edits.changed(bare, short), map(_variant, for_cuts))
        choice = measure(trials, output / CUT_TRIALS)
        for one in found:
            one.tried += _tried(choice, plan, one.default, for_cuts)

    for one in found:
        one.combined = tuning.nominated(one.tried)
    if hopeful := [one for one in found if one.combined]:
        rows = [one.variant for one in hopeful]
        rows += [variant for variant in own if variant.key not in {row.key for row in rows}]
        fresh = plan_edits.changed(bare, {settings.BOOTS: max(plan.boots, BOOTS)})
        choice = measure(plan_edits.with_variants(fresh, rows), output / CONFIRMATION)
        for one in hopeful:
            gains = (effect.gains for option, effect in one.tried if option in one.combined)
            promised = {gain.metric.name for some in gains for gain in some}
            row = _row(plan, one.variant)
            one.combination = tuning.of_combination(choice, row, one.default.row, promised)
    return found


def _tried(
    choice: Choice, plan: Plan, default: Variant, options: Iterable[TuningOption]
) -> list[tuple[TuningOption, Effect]]:
    own = (option for option in options if option.variant.engine == default.engine)
    return [(option, _effect(choice, plan, option.variant)) for option in own]


def _effect(choice: Choice, plan: Plan, variant: Variant) -> Effect:
    return tuning.of_trial(choice, _row(plan, variant), _row(plan, Variant(variant.engine)))


def _row(plan: Plan, variant: Variant) -> str:
    return planned.hardened_if_asked(plan, variant).row


def _variant(option: TuningOption) -> Variant:
    """Named so that several engines can have an option of one name."""
    return option.variant._replace(name=option.variant.key)


def _fewer_checks(plan: Plan, engines: Iterable[str], output: Path) -> list[Variant]:
    """This changes what the application does, so it is measured and never combined."""
    files = preparation.compose_files(plan)
    text = health_advice.fewer_checks(files, plan[applications.SKIP_SERVICES]) if files else ""
    if not text:
        return []
    output.mkdir(parents=True, exist_ok=True)
    (file := output.absolute() / f"{FEWER_CHECKS}.yaml").write_text(text, encoding="utf-8")
    return [Variant(engine, f"{engine}-{FEWER_CHECKS}", compose=str(file)) for engine in engines]
