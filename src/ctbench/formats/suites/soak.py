"""What keeps growing while the application stays up, in memory and on flash, and whose it is."""

from typing import NamedTuple

from ctbench.formats.measuring.metrics import MEMORY, NAMED, STORAGE, Measure, MetricSpec
from ctbench.formats.plan import Plan, Setting, number, whole
from ctbench.formats.suites import SuiteSpec, application

NAME = "soak"

HOURS = number("soak.hours", 6, 0.05, 720)
SAMPLES = 64  # Of the ageing by time.
EVENT_SAMPLES = 24
# After each kind of event. Docker keeps the record of a health check for up to ten minutes.
RECOVERY_SECONDS = 720


def _count(key: str, default: int, most: int) -> Setting[int]:
    """Fewer events than samples would give no line."""
    some = whole(key, default, EVENT_SAMPLES, most)
    none = whole(key, 0, 0, 0)
    return Setting(
        key, default, f"0, or {some.expects}", lambda v: some.accepts(v) or none.accepts(v)
    )


HEALTH_CHECKS = _count("soak.health_checks", 2000, 1_000_000)
LOG_LINES = _count("soak.log_lines", 24_000, 100_000_000)
RESTARTS = _count("soak.restarts", 24, 10_000)
UPDATES = _count("soak.updates", 24, 1000)
REBOOTS = _count("soak.reboots", 24, 1000)

EVENTS = {
    event: event.replace("_", " ")
    for event in ("health_check", "log_line", "restart", "update", "reboot")
}
MEMORY_OWNERS = {
    "daemon": "the daemon",
    "helpers": "the shims and helpers",
    "kernel": "the kernel",
    "tmpfs": "files in RAM",
    "system": "the system's services",
}
STORAGE_OWNERS = {"engine": "the engine's own state", "system": "the system's files"}
PLACES = {"log": "log", "volumes": "volumes", "layer": "writable layer"}
JOURNAL = "journal"  # It has a cap, and so never a rate.


class Resource(NamedTuple):
    """The metrics of memory, or those of flash."""

    name: str
    per_day: MetricSpec
    low: MetricSpec
    high: MetricSpec
    unseen: MetricSpec
    bounded: MetricSpec
    of_owner: MetricSpec
    of_service: MetricSpec
    per_event: MetricSpec

    @property
    def metrics(self) -> tuple[MetricSpec, ...]:
        return self[1:]

    def owned_by(self, owner: str) -> MetricSpec:
        """`owner` is what follows the total's name: `daemon`, `service.web` or `log.web`."""
        return self.per_day._replace(name=f"{self.per_day.name}.{owner}")


def _resource(
    name: str, amount: Measure, owners: dict[str, str], service: tuple[str, str]
) -> Resource:
    daily, title = amount._replace(unit="MiB/day"), f"{name.capitalize()} growth"

    def rate(ending: str, words: str, **fields: dict[str, str]) -> MetricSpec:
        return MetricSpec(f"soak.{name}_per_day{ending}", daily, title + words, fields, 10, 0.1)

    return Resource(
        name,
        rate("", ""),
        rate("_low", ", at least"),
        rate("_high", ", at most"),
        rate("_unseen", " that would go unseen"),
        MetricSpec(f"soak.{name}_bounded", amount, f"{title} that levels off", {}, 10, 1),
        rate(".{owner}", ": {owner}", owner=owners),
        rate(*service, place=PLACES, service=dict(NAMED)),
        MetricSpec(
            f"soak.{name}_per_{{event}}",
            amount._replace(unit="B/event"),
            f"{title} for each {{event}}",
            {"event": EVENTS},
            10,
        ),
    )


RAM = _resource("memory", MEMORY, MEMORY_OWNERS, (".service.{service}", ": {service}"))
FLASH = _resource(
    "storage", STORAGE, STORAGE_OWNERS, (".{place}.{service}", ": {service}'s {place}")
)
LASTED = MetricSpec("soak.hours", Measure("h", "time"), "Length of the soak")
ROOM = MetricSpec(
    "soak.memory_room.{service}",
    MEMORY._replace(better="higher"),
    "Memory below the limit of {service}",
    {"service": NAMED},
)

# Allowances.
_CHECK_SECONDS, _LINE_SECONDS, _SAMPLE_SECONDS = 0.3, 0.001, 8
_UPDATE_SECONDS, _REBOOT_SECONDS = 20, 30


def _kinds_of_event(plan: Plan) -> int:
    return sum(bool(plan[count]) for count in (HEALTH_CHECKS, LOG_LINES, RESTARTS, UPDATES))


def resting_seconds(plan: Plan) -> float:
    return 3600 * plan[HOURS] + _kinds_of_event(plan) * RECOVERY_SECONDS


def seconds(plan: Plan) -> float:
    start = application.overhead_seconds(plan)
    events = _CHECK_SECONDS * plan[HEALTH_CHECKS] + _LINE_SECONDS * plan[LOG_LINES]
    events += _UPDATE_SECONDS * plan[UPDATES] + _REBOOT_SECONDS * plan[REBOOTS]
    starts = 1 + plan[RESTARTS] + plan[UPDATES] + plan[REBOOTS]
    sampling = _kinds_of_event(plan) * EVENT_SAMPLES * _SAMPLE_SECONDS
    return resting_seconds(plan) + start * starts + events + sampling


# Last, since it leaves the caches empty and the logs full.
SPEC = SuiteSpec(
    "last",
    seconds,
    (HOURS, HEALTH_CHECKS, LOG_LINES, RESTARTS, UPDATES, REBOOTS),
    (*RAM.metrics, *FLASH.metrics, ROOM, LASTED),
    {20: RAM.per_day, 21: FLASH.per_day},
    resting_seconds=resting_seconds,
)
