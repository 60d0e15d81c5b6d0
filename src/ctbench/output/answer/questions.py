"""The questions of a design review. Each entry of QUESTIONS is a column of the first screen."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ctbench.analysis.budget import (
    cuts,
    device_check,
    device_needs,
    faults,
    growth_rates,
    service_calls,
)
from ctbench.analysis.budget.device import (
    DATA,
    FAULTS,
    FLASH,
    RAM,
    SERVICE_CALLS,
    TITLES,
    WEAR,
    DeviceSpec,
)
from ctbench.analysis.budget.device_needs import Need
from ctbench.analysis.ranking.choice import Choice
from ctbench.formats.cuts import is_harmful
from ctbench.formats.faults import FAULT_TITLES, is_survived
from ctbench.hostutil import display, durations


class Question(NamedTuple):
    """It gets a column if the budget asks it, or if some engine has a figure."""

    title: str
    unit: str
    limits: tuple[str, ...]  # The metrics of the outcomes that answer it, and mark its cells.
    figure: Callable[[Choice, str], str]  # An engine's, in a few characters; empty if unknown.
    bound: Callable[[Choice], str] = lambda choice: ""  # The budget's limit, as briefly.


def _need(choice: Choice, engine: str, aspect: str) -> Need:
    device = choice.device
    if not device or aspect not in device.aspects or engine not in choice.findings.engines:
        return Need()
    return device_needs.of_engines(choice.findings, device, choice.outcomes)[engine].of(aspect)


def _amount(aspect: str, choice: Choice, engine: str) -> str:
    need = _need(choice, engine, aspect)
    signs = {(True, False): "≥", (False, True): "≤", (True, True): "~"}
    sign = signs.get((bool(need.lacks), bool(need.surplus)), "")
    return sign + display.number(need.value) if need.terms else ""


def _most(aspect: str, choice: Choice) -> str:
    bound = choice.device.bound(aspect) if choice.device else None
    return "" if bound is None else f"max {display.number(bound)}"


def _size(aspect: str, unit: str) -> Question:
    figure, bound = partial(_amount, aspect), partial(_most, aspect)
    return Question(TITLES[aspect], unit, (aspect,), figure, bound)


def _lifetime(choice: Choice, engine: str) -> str:
    need = _need(choice, engine, WEAR)
    years = device_check.years(choice.device, need) if choice.device and need.terms else None
    if years is None:
        return ""
    if years > durations.MOST_YEARS:
        return "" if need.lacks else f">{durations.MOST_YEARS}"
    figure = display.number(years, 1 if years < 10 else 0)
    return f"≤{figure}" if need.lacks else figure


def _least_years(choice: Choice) -> str:
    device = choice.device
    return f"min {device.years:g}" if device and device.bound(WEAR) is not None else ""


def _cuts(choice: Choice, engine: str) -> str:
    """Of the update method that the rest of the row is for."""
    own = cuts.count_cuts(choice.findings.evidence, engine).of_method(_method(choice, engine))
    judged = [cut for cut in own.judged if not cut.get("aimed")]
    return f"{sum(map(is_harmful, judged))}/{len(judged)}" if judged else ""


def _method(choice: Choice, engine: str) -> str:
    return next((one.method for one in choice.outcomes if one.engine == engine and one.method), "")


def _service_calls(choice: Choice, engine: str) -> str:
    own = cuts.count_cuts(choice.findings.evidence, engine).of_method(_method(choice, engine))
    calls = service_calls.estimate(own, choice.device) if choice.device else None
    return service_calls.rounded(calls.value) if calls else ""


def _most_service_calls(choice: Choice) -> str:
    most = choice.device.service_calls if choice.device else None
    return f"max {most:g}" if most else ""


def _faults(choice: Choice, engine: str) -> str:
    wanted = (choice.device and choice.device.survives) or FAULT_TITLES
    caused = faults.of_engine(choice.findings.evidence, engine)
    own = faults.chosen(caused, wanted, _method(choice, engine))
    struck = [fault for fault in own if fault["outcome"] != "missed"]
    return f"{sum(map(is_survived, struck))}/{len(struck)}" if struck else ""


def _share_of_cuts(choice: Choice) -> str:
    bounds = [one.bound for one in choice.outcomes if one.metric == cuts.VISITS]
    return f"max {min(bounds):g} %" if bounds else ""


def _growth(aspect: str, choice: Choice, engine: str) -> str:
    """Only a soak gives a figure. A window shows no more than that something rises."""
    evidence = choice.findings.evidence
    if soaked := growth_rates.soaked(evidence, engine, aspect, choice.device or DeviceSpec()):
        if soaked.total:
            return ("≥" if soaked.doubt else "") + display.number(soaked.total)
        return "unclear" if soaked.doubt else "none"
    own = (one for one in choice.findings.growth if one.engine == engine and aspect == RAM)
    rises = any(map(device_needs.is_the_products, own))
    return "rises" if rises or growth_rates.window_rise(evidence, engine, aspect) else ""


QUESTIONS = (
    _size(RAM, "MiB"),
    _size(FLASH, "MiB"),
    Question(TITLES[WEAR], "years", (WEAR,), _lifetime, _least_years),
    _size(DATA, "MiB/month"),
    Question("Power cuts", "harmful", (cuts.VISITS,), _cuts, _share_of_cuts),
    Question(
        "Service calls", "per 1,000/year", (SERVICE_CALLS,), _service_calls, _most_service_calls
    ),
    Question("Faults", "survived", (FAULTS,), _faults),
    Question("RAM growth", "MiB/day", (), partial(_growth, RAM)),
    Question("Flash growth", "MiB/day", (), partial(_growth, FLASH)),
)
