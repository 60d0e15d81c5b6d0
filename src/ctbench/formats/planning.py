"""Finds and loads a plan with every key that a suite declares, and says what it will take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.formats import card, cuts, plan, settings, suites
from ctbench.formats.apps import applications
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import markers
from ctbench.formats.plan import Plan, Setting
from ctbench.formats.results import Role
from ctbench.formats.suites import update
from ctbench.formats.variants import planned

_SUITES = suites.described()
SUITES = plan.choices("suites", ["boot", "idle", "workload", "storage"], tuple(_SUITES))
SETTINGS: tuple[Setting[Any], ...] = (
    *settings.ALL,
    SUITES,
    *(key for suite in _SUITES.values() for key in suite.settings),
    *planned.SETTINGS,
)

_FOR_COMPOSE = ["idle", "application", "storage"]

# Allowances, not measurements.
_BOOT_SECONDS = 30
_SETUP_SECONDS = 90
_CUT_SECONDS = 120
_CUT_BYTES = 16_000
_RECORD_BYTES = 8_000
_BYTES_A_SECOND = 60


class PlanEstimate(NamedTuple):
    """For all boots of one engine on a Pi 4 that needs no time to cool."""

    seconds: float
    result_bytes: int


def load(source: str, compose: Sequence[Path] = (), skip_services: Sequence[str] = ()) -> Plan:
    """`source` is a plan file, or the name of a preset. The others are added to it as keys."""
    path = Path(source)
    if source in plan.PRESETS and not path.is_file():
        path = plan.PRESET_FOLDER / f"{source}.toml"
    if not path.is_file():
        remedy = f"Name a plan file, or one of the presets: {', '.join(plan.PRESETS)}."
        raise InputError("There is no such plan.", remedy, source)
    return _read(path, compose, skip_services)


def load_from_card(folder: Path) -> Plan:
    # Notepad adds .txt to the name, and Explorer hides that it did.
    names = (card.PLAN_FILE, f"{card.PLAN_FILE}.txt")
    found = [folder / name for name in names if (folder / name).is_file()]
    if len(found) == 2:
        cause = f"There are two plans, {' and '.join(names)}."
        raise InputError(cause, "Delete the one that you do not mean.", folder)
    if not found:
        remedy = 'Create it; one line will do: preset = "hour"'
        raise InputError("There is no plan.", remedy, folder / card.PLAN_FILE)
    return _read(found[0])


def _read(path: Path, compose: Sequence[Path] = (), skip_services: Sequence[str] = ()) -> Plan:
    chosen = plan.read(path, SETTINGS)
    if compose and chosen.files(applications.COMPOSE):
        cause = "The plan has the key compose, and --compose is given too."
        raise chosen.error(applications.COMPOSE.key, cause, "Leave one of them out.")
    if compose:
        chosen.name_files(applications.COMPOSE, compose)
    if skip_services:
        skipped = [*chosen[applications.SKIP_SERVICES], *skip_services]
        chosen.add_key(applications.SKIP_SERVICES, list(dict.fromkeys(skipped)))
    if chosen[applications.COMPOSE]:
        chosen.imply(SUITES, _FOR_COMPOSE)
    _imply_update(chosen)
    planned.check(chosen)
    try:
        applications.check(chosen, chosen[SUITES])
    except (OverflowError, RecursionError):
        cause = "A regular expression repeats too often, or is nested too deeply."
        raise InputError(cause, "Simplify ready_log and count.", path) from None
    return chosen


def _imply_update(chosen: Plan) -> None:
    """A key below [update] asks for that suite, unless its value is "none", as in cuts = 0."""
    asked = [key for key in update.KEYS if chosen.states(key) and chosen[key]]
    if asked and update.NAME not in chosen[SUITES]:
        chosen.imply(SUITES, [*chosen[SUITES], update.NAME])
    # A plan that lists its suites may also list every default, as `ctbench plan --keys` does.
    unused = [key for key in asked if chosen[key] != key.default]
    if unused and update.NAME not in chosen[SUITES]:
        cause = f"{unused[0].key} has no effect without the update suite."
        raise chosen.error(unused[0].key, cause, 'Add "update" to suites, or remove this key.')


def chosen_for(chosen: Plan, *whens: suites.When) -> list[str]:
    return [name for when in whens for name in chosen[SUITES] if _SUITES[name].when == when]


def boot_seconds(chosen: Plan) -> dict[Role, float]:
    """What one boot of each kind takes."""
    measuring = _BOOT_SECONDS + sum(_suite_seconds(chosen))
    if chosen[settings.MARKERS]:
        measuring += 2 * markers.duration(chosen[settings.CHIP_SECONDS])
    return {"setup": _SETUP_SECONDS, "measure": measuring, "cut": _CUT_SECONDS}


def estimate(chosen: Plan) -> PlanEstimate:
    each, count = boot_seconds(chosen), cuts.total(chosen)
    seconds = each["setup"] + chosen.boots * each["measure"] + count * each["cut"]
    size = sum(_RECORD_BYTES + one * _BYTES_A_SECOND for one in _suite_seconds(chosen))
    size -= resting_seconds(chosen) * _BYTES_A_SECOND
    return PlanEstimate(seconds, round(chosen.boots * size) + count * _CUT_BYTES)


def resting_seconds(chosen: Plan) -> float:
    """Of a measuring boot."""
    return sum(_SUITES[name].resting_seconds(chosen) for name in chosen[SUITES])


def _suite_seconds(chosen: Plan) -> list[float]:
    steps = chosen_for(chosen, "start", "end", "last")
    steps += chosen_for(chosen, "iteration") * chosen[settings.ITERATIONS]
    return [_SUITES[name].seconds(chosen) for name in steps]
