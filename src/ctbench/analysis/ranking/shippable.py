"""What keeps an engine out of a product, however well it holds the budget's limits."""

import re

from ctbench.analysis.budget import device_needs, run_defects, updates
from ctbench.analysis.budget.device import DeviceSpec
from ctbench.analysis.model.engines import spec_of
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.ranking.fitting import BudgetFit, Cause
from ctbench.formats.errors import shortened
from ctbench.hostutil.text import counted

# Results hold each difference from the compose file as a sentence that starts with a service's
# name. Any that is not listed here rules the engine out.
_SAME_BEHAVIOUR = (
    "logs ",
    "gets only max-size and tag of its logging options",
    "runs without logging.options:",
    "is limited by systemd",
    "is stopped with SIGTERM",
    "is restarted after any number of failures",
)
_UNDER_EVERY_ENGINE = (
    ".*: ctbench does not (yet )?pass (that|it) on",
    "runs without balena's",
    "is on the bridge[,:]",
    "can reach every service",
    "gets the network ",
    "does not publish the port",
    "publishes the port",
    "may (both )?read and write",
    "gets a new volume",
    "gets an empty folder for",
    "has a stand-in for",
    "has ended by itself",
    "lacks the address",
    "gets a plain folder",
    "runs as root: the image's user",
    "runs with the group 0",
)
_TOLERATED = re.compile(rf"\S+ ({'|'.join((*_SAME_BEHAVIOUR, *_UNDER_EVERY_ENGINE))})")


def ruled_out(evidence: Evidence, engine: str, device: DeviceSpec | None) -> BudgetFit | None:
    if nothing_ran := run_defects.nothing_ran(evidence, engine):
        why = nothing_ran.reason
    elif changes := [one for one in evidence.differences.get(engine, ()) if is_serious(one)]:
        first = f"it cannot run the application as written: {shortened(changes[0])}"
        rest = f" (and {counted(len(changes) - 1, 'more difference')})" if changes[1:] else ""
        reasons = [first, *changes[1:]]
        return BudgetFit("ruled out", reasons, causes=[Cause(first + rest)])
    elif _has_updates(device) and (spec := spec_of(engine)) and not spec.update_methods:
        why = "the budget has updates, and ctbench has no way to update this engine"
    else:
        return None
    return BudgetFit("ruled out", [why], causes=[Cause(why)])


def is_serious(difference: str) -> bool:
    """Whether it is the engine's doing, and changes what the application does or may do."""
    return not _TOLERATED.match(difference)


def with_updates(
    evidence: Evidence, engine: str, device: DeviceSpec | None, fit: BudgetFit
) -> BudgetFit:
    """No allowance lets an engine fit a budget with updates before it has made one."""
    if fit.status != "fits" or not device or not _has_updates(device):
        return fit
    change = device_needs.assumed_change(evidence, device)
    measured = updates.methods_used(evidence, engine, change)
    if set(measured) & set(device_needs.allowed_methods(evidence, device, engine)):
        return fit
    why = "the budget has updates, and none was measured by a method that it allows"
    return BudgetFit("undecided", [why], causes=[Cause(why, needs="measuring")])


def _has_updates(device: DeviceSpec | None) -> bool:
    return bool(device and device.updates_per_month)
