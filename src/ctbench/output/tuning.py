"""What `--tune` found, in words: what each setting saved, and the table to keep."""

from collections.abc import Iterator, Sequence

from ctbench.analysis.model import metrics
from ctbench.analysis.ranking.tuning import CutComparison, Effect
from ctbench.analysis.stats.comparison import Comparison
from ctbench.applications.compose.health_advice import USUAL_SECONDS
from ctbench.formats.errors import shortened
from ctbench.formats.variants import TuningOption, planned
from ctbench.hostutil import display
from ctbench.hostutil.text import in_a_sentence, joined, printable
from ctbench.targets.tuning import Tuned


def lines(tuned: Tuned) -> Iterator[str]:
    default = tuned.default.row
    yield f"Each setting alone, against {default} as it is installed:"
    for option, effect in tuned.tried:
        yield f"  {option.variant.name}: {_standing(option, effect, tuned.combined)}"
        yield from (f"      {change}" for change in _changes(effect))
    if tuned.combination:
        names = joined([option.variant.name for option in tuned.combined], len(tuned.combined))
        yield from ("", f"Measured again with fresh boots, {default} with {names}:")
        yield from (f"  {line}" for line in _in_full(tuned.combination))
    yield ""
    if tuned.is_recommended:
        yield from ("Keep this in your plan:", "", *planned.table(tuned.variant).splitlines(), "")
        yield "Its drawbacks:"
        for one in tuned.combined:
            yield from (f"  {one.variant.name}: {one.drawback}.", f"      Source: {one.source}")
    else:
        yield f"Nothing is recommended for {default}: {_why_not(tuned)}."
    if tuned.advice and tuned.advice.gains and not tuned.advice.failure:
        yield from ("", f"Advice: health checks only every {USUAL_SECONDS} s would save this much.")
        yield from (f"      {_change(gain)}" for gain in tuned.advice.gains)
        yield "A failure would be noticed later, so that is yours to decide, in the compose file."


def _standing(option: TuningOption, effect: Effect, combined: Sequence[TuningOption]) -> str:
    if effect.failure:
        return f"it does not work here ({printable(shortened(effect.failure))})"
    if option in combined:
        return "it helps"
    if effect.helps:
        rival = next(one for one in combined if one.group == option.group)
        return f"it helps, but {rival.variant.name} helps more"
    if effect.harms or (effect.cuts and effect.cuts.is_harm):
        return "it does harm"
    if effect.comparisons and all(one.no_verdict for one in effect.comparisons):
        return "there is no verdict"
    return "no saving was shown"


def _why_not(tuned: Tuned) -> str:
    if not tuned.combination:
        return "no setting was shown to help"
    if tuned.combination.failure:
        return "the combination failed"
    if tuned.combination.gains:
        return "the combination does harm as well"
    return "the fresh boots show no saving that is large enough to matter"


def _changes(effect: Effect) -> Iterator[str]:
    yield from map(_change, (*effect.gains, *effect.costs, *effect.harms))
    if effect.cuts:
        yield _of_cuts(effect.cuts)


def _in_full(effect: Effect) -> Iterator[str]:
    if effect.failure:
        yield f"It failed: {printable(shortened(effect.failure))}"
    for one in effect.comparisons:
        yield f"{_change(one)}: {'no verdict' if one.no_verdict else one.verdict}"
    if effect.cuts:
        yield _of_cuts(effect.cuts)


def _change(one: Comparison) -> str:
    before, after, unit = one.baseline.mean, one.engine.mean, one.metric.unit
    decimals = display.decimals_for(before or after or 0)
    figures = [display.number(mean, decimals) for mean in (before, after)]
    ends = () if one.metric.is_exact else one.interval or ()
    difference, *span = (display.number(n, decimals, True) for n in (one.difference, *ends))
    within = f", between {' and '.join(span)}" if span else ""
    title = in_a_sentence(metrics.title(one.metric))
    return (
        f"{title} from {figures[0]} to {display.with_unit(figures[1], unit)} ({difference}{within})"
    )


def _of_cuts(cuts: CutComparison) -> str:
    before, after = ("{} of {}".format(*side) for side in (cuts.default, cuts.own))
    return f"power cuts that need a service call or leave damage from {before} to {after}"
