"""What a reader must know before shipping the engines that the answer recommends."""

from collections.abc import Iterator

from ctbench.analysis.budget import cuts, device_needs, faults, growth_check, growth_rates, updates
from ctbench.analysis.budget.device import TITLES
from ctbench.analysis.model.engines import can_be_shipped
from ctbench.analysis.notices import facts
from ctbench.analysis.ranking.choice import Choice
from ctbench.formats.errors import shortened
from ctbench.hostutil import display
from ctbench.hostutil.text import counted, in_a_sentence, joined


def alarms(choice: Choice) -> list[str]:
    """The power cuts and the faults after which a device would have needed a service call."""
    evidence = choice.findings.evidence
    counts = cuts.counts_by_engine(evidence)
    wipes = [
        f"{engine} needed its store wiped after {count} of {counted(len(own.judged), 'power cut')}."
        for engine, own in sorted(counts.items(), key=lambda pair: pair[0] not in choice.unbeaten)
        if (count := own.count("wiped"))
    ]
    return [*cuts.damage(evidence), *wipes, *cuts.downtime(evidence), *faults.alarms(evidence)]


def notes(choice: Choice) -> list[str]:
    return [
        *_scripted_updates(choice),
        *_unmet(choice),
        *_growth(choice),
        *_beyond_the_baseline(choice),
    ]


def _scripted_updates(choice: Choice) -> Iterator[str]:
    scripted = [engine for engine in choice.unbeaten if updates.is_script(engine)]
    if scripted and choice.device and choice.device.updates_per_month:
        verb = "has" if len(scripted) == 1 else "have"
        yield f"{joined(scripted)} {verb} no updater, so a script of ctbench's made the updates."
        if without := [engine for engine in scripted if not can_be_shipped(engine)]:
            yield f"`ctbench ship` does not cover {joined(without)}, so you would need your own."
        else:
            yield "A shipped layer includes that script."


def _unmet(choice: Choice) -> Iterator[str]:
    """What is true of the baseline too is the plan's doing, and not an engine's."""
    unmet = facts.unmet(choice.findings.evidence.runs)
    for engine in choice.best:
        own = [line for line, who in unmet.items() if engine in who and choice.baseline not in who]
        if own:
            more = f" (and {counted(len(own) - 1, 'more difference')})" if own[1:] else ""
            yield f"Under {engine}, {shortened(own[0], 120)}{more}."


def _growth(choice: Choice) -> Iterator[str]:
    """A limit that holds for years rests on a soak of hours."""
    if not (device := choice.device):
        return
    for engine in choice.best[:1]:
        aspects = [one for one in growth_rates.RESOURCES if one in device.aspects]
        evidence = choice.findings.evidence
        found = {one: growth_rates.soaked(evidence, engine, one, device) for one in aspects}
        soaks = {aspect: soaked for aspect, soaked in found.items() if soaked}
        for soaked in (one for one in soaks.values() if one.limited):
            yield f"Under {engine}, {growth_check.killed_services(soaked)}."
        if soaks:
            unseen = [
                f"{display.number(one.unseen)} MiB a day in {in_a_sentence(TITLES[aspect])}"
                for aspect, one in soaks.items()
            ]
            length = growth_check.hours(next(iter(soaks.values())))
            yield f"{engine}'s soak of {length} would have missed less than {joined(unseen)}."


def _beyond_the_baseline(choice: Choice) -> Iterator[str]:
    """No choice of engine mends a limit that the application breaks by itself."""
    device, baseline = choice.device, choice.baseline
    if not device or not baseline or choice.fit:
        return
    needs, broken = device_needs.EngineNeeds(choice.findings, device, baseline), []
    for aspect in device.asked():
        need = needs.of(aspect)
        is_sure = need.terms and not need.surplus and not need.why_no_verdict()
        if is_sure and need.interval.low > (device.bound(aspect, need.once_mib) or 0):
            broken.append(in_a_sentence(TITLES[aspect]))
    if broken:
        yield f"Even {baseline}, with no engine, is beyond the limit on {joined(broken)}."
