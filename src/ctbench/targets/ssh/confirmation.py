"""What the owner is told before anything is changed."""

from collections.abc import Iterable, Iterator

from ctbench.formats import planning, settings
from ctbench.formats.plan import Plan
from ctbench.formats.remote import Blocker, Order, Survey, rows
from ctbench.hostutil import durations
from ctbench.targets.forecast import Forecast
from ctbench.targets.logs import plain

_FATES = {
    "restarted": "started again at the end",
    "left": "it comes back if its unit or its engine starts it",
}


def found(host: str, survey: Survey) -> Iterator[str]:
    yield plain(f"{host} is {survey['board']}: {survey['system']} on {survey['model']}.")
    if survey["passed_over"]:
        yield f"  Not measured over SSH: {', '.join(survey['passed_over'])}."
    yield from (f"  Note: {plain(note)}" for note in survey["notes"])


def lacking(needs: Iterable[Blocker]) -> Iterator[str]:
    for need in needs:
        yield f"  Missing: {plain(need['cause'])}"
        yield f"    {plain(need['remedy'])}"


def intent(order: Order, plan: Plan, resumes: bool) -> Iterator[str]:
    existing, engines = order["household"], rows(order)
    turns = len(engines) * (order["rounds"] + 1)
    forecast = Forecast(plan, {order["board"]: len(engines)}, 1, rounds=order["rounds"])
    time = durations.rough(forecast.seconds_left(0))
    rounds = f"{order['rounds']} shuffled {'rounds' if order['rounds'] > 1 else 'round'}"
    yield f"  Measures:  {', '.join(engines)}: calibration, then {rounds}"
    stores = (f"{name} on {setup['store']}" for name, setup in order["setups"].items())
    if order["setups"]:
        yield plain(f"  As yours:  {'; '.join(stores)}")
    cost = f"{turns + 1} reboots" if order["reboots"] else "no reboot, and so no verdicts"
    yield f"  Takes:     {time}{' in all' if resumes else ''}, with {cost}"
    if existing["active"] or (existing["held"] and order["reboots"]):
        yield plain(f"  Holds off: {', '.join(existing['active'] or existing['held'])}")
    for one in existing["containers"]:
        name = f"{one['engine']} container {one['name']}"
        yield plain(f"  Stops:     the {name} ({_FATES[one['fate']]})")
    if existing["doors"]:
        yield "  SSH:       answers only between measurements; a power cycle gives the device back"
    if (governor := plan[settings.GOVERNOR]) != "unchanged":
        name = "performance, unless power is measured" if governor == "auto" else governor
        yield f"  Governor:  {name}; yours is put back after each turn"
    if "headroom" in plan[planning.SUITES]:
        yield "  Headroom:  takes memory until something suffers, which may be a service of yours"
    if "soak" in plan[planning.SUITES]:
        yield "  Soak:      lets a leak take up to four fifths of the free memory and flash"
