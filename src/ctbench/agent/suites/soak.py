"""What keeps growing while the application stays up, in memory and on flash, and whose it is."""

import time

from ctbench.agent.ageing import by_events, by_reboots, by_time, by_updates, figures
from ctbench.agent.ageing.history import DAY_SECONDS, History
from ctbench.agent.ageing.holdings import REST, Holdings
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import applications
from ctbench.agent.updates import choice
from ctbench.agent.windows import settling
from ctbench.formats.measuring.metrics import Values
from ctbench.formats.results import Reading
from ctbench.formats.suites import soak


def measure(bench: Bench) -> Reading:
    if reason := applications.refusal(bench):
        values = soak.RAM.per_day.lacking(reason) | soak.FLASH.per_day.lacking(reason)
        return {"values": values, "unmet": [f"nothing ran: {reason}"]}
    plan = bench.plan
    by_event: dict[str, History] = {}

    def age_by(event: str, count: int, make: by_events.Events, holdings: Holdings) -> None:
        by_event[event] = _owned(by_events.age(bench, holdings, event, count, make), holdings)

    settling.renew_daemons(bench)
    with applications.running(bench) as running:
        settling.wait(bench)
        containers, room, before = running.lasting, by_time.Room(bench), running.counters()
        holdings = Holdings(bench, containers)
        timed = _owned(by_time.age(bench, running, holdings, room), holdings)
        work = {name: done - before[name] for name, done in running.counters().items()}
        running.prove(work, time.monotonic() - timed.days[-1] * DAY_SECONDS / 2)

        checked = [one for one in containers.values() if one.service.health.command]
        checks_per_day = sum(DAY_SECONDS / one.service.health.interval_s for one in checked)
        has_room = room.spent() < 1 / 2
        # They would add nothing to hours that held as many.
        if has_room and 0 < checks_per_day * timed.days[-1] < plan[soak.HEALTH_CHECKS]:
            checks = by_events.health_checks(bench, checked)
            age_by("health_check", plan[soak.HEALTH_CHECKS], checks, Holdings(bench, containers))
        if has_room and plan[soak.LOG_LINES] and containers:
            with by_events.log_lines(next(iter(containers.values()))) as lines:
                age_by("log_line", plan[soak.LOG_LINES], lines, Holdings(bench, containers))
    if plan[soak.RESTARTS]:
        age_by("restart", plan[soak.RESTARTS], by_events.restarts(bench), Holdings(bench, {}))
    failed: Values = {}  # The hours are worth more than these figures.
    if plan[soak.UPDATES] and not choice.refusal(plan, bench.engine.spec):
        try:
            with by_updates.updates(bench) as updates:
                age_by("update", plan[soak.UPDATES], updates, Holdings(bench, {}))
        except (StepFailed, OSError) as error:
            failed |= _after_failed_update(bench, error)
    if plan[soak.REBOOTS] and not by_reboots.obstacle():
        if (note := by_reboots.read()).failure:
            failed |= soak.FLASH.per_event.at(event="reboot").lacking(note.failure)
        else:
            by_event["reboot"] = note.history()

    values = failed | soak.LASTED.of(24 * timed.days[-1]) | _below_limits(running, timed)
    for resource in (soak.RAM, soak.FLASH):
        caps = holdings.caps[resource.name]
        values |= figures.of(resource, timed, by_event, caps, checks_per_day)
    histories = {name: one.as_raw() for name, one in {"time": timed, **by_event}.items()}
    raw = {"ageing": histories, "caps_mib": holdings.caps, "work": work}
    return {"values": values, "unmet": running.unmet, "raw": {**raw}}


def _owned(history: History, holdings: Holdings) -> History:
    history.rename(soak.FLASH.name, REST, holdings.owner_of_rest())
    return history


def _after_failed_update(bench: Bench, error: Exception) -> Values:
    if isinstance(error, StepFailed) and error.kind == "deadline":
        raise error
    said = "an update failed ({kind}: {detail})".format_map(bench.describe(error, soak.NAME))
    in_ram, on_flash = (one.per_event.at(event="update") for one in (soak.RAM, soak.FLASH))
    return in_ram.lacking(said) | on_flash.lacking(said)


def _below_limits(running: applications.RunningApplication, history: History) -> Values:
    """A service that leaks is killed at its own limit, before the device runs out."""
    values: Values = {}
    for name, container in running.lasting.items():
        if limit := container.service.limits.memory_mib:
            at_first = history.held[soak.RAM.name][f"service.{name}"][0]
            values |= soak.ROOM.at(service=name).of(max(0, limit - at_first))
    return values
