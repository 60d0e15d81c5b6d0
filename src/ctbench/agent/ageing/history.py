"""The samples of one stretch of ageing, and each owner's trend in them."""

from collections.abc import Mapping

from ctbench.agent.ageing.holdings import Held
from ctbench.formats.measuring import trend
from ctbench.formats.measuring.trend import GrowthFit
from ctbench.formats.suites import soak

DAY_SECONDS = 86_400
# A smaller rise is none: the kernel's slabs and a heap's pages come and go by so much.
LEAST_MIB = {soak.RAM.name: 0.25, soak.FLASH.name: 1 / 64}
# A heap that only fragments can creep up evenly by this much, so less is no sure leak.
_SURE_MIB = {soak.RAM.name: 0.5, soak.FLASH.name: 0}
# Under a burst of work a Go program's heap grows by up to this share, which it need not give back.
_HEAP_SLACK = {"daemon": 0.25, "helpers": 0.25}


class History:
    def __init__(self) -> None:
        self.days: list[float] = []
        self.events: list[int] = []  # How many there had been; empty for the ageing by time.
        self.held: dict[str, dict[str, list[float]]] = {name: {} for name in LEAST_MIB}

    def add(self, seconds: float, held: Held) -> None:
        self.days.append(seconds / DAY_SECONDS)
        for resource, owners in held.items():
            for owner, mib in owners.items():
                self.held[resource].setdefault(owner, []).append(round(mib, 3))

    def rename(self, resource: str, owner: str, name: str) -> None:
        self.held[resource][name] = self.held[resource].pop(owner)

    def by_day(self, resource: str) -> dict[str, GrowthFit]:
        found = {}
        for owner, series in self.held[resource].items():
            fitted = trend.fit(self.days, series, LEAST_MIB[resource])
            is_unsure = 0 < fitted.rate * (self.days[-1] - self.days[0]) < _SURE_MIB[resource]
            found[owner] = fitted._replace(shape="unclear") if is_unsure else fitted
        return found

    def by_event(self, resource: str, by_day: Mapping[str, GrowthFit]) -> dict[str, GrowthFit]:
        """Without what time alone has added meanwhile, and what went in the rest at the end."""
        found = {}
        for owner, series in self.held[resource].items():
            rate = by_day.get(owner, GrowthFit("level")).rate
            own = [mib - rate * day for mib, day in zip(series, self.days, strict=True)]
            # That rate is not exact, and its error is no growth.
            least = LEAST_MIB[resource] + rate * (self.days[-2] - self.days[0]) / 4
            fitted = trend.fit(self.events[:-1], own[:-1], least)
            rise = fitted.rate * self.events[-1]
            if own[-2] - own[-1] >= rise / 2:
                fitted = GrowthFit("level", unseen=fitted.unseen)
            elif 0 < rise < _HEAP_SLACK.get(owner, 0) * series[0]:
                fitted = fitted._replace(shape="unclear")
            found[owner] = fitted
        return found

    def as_raw(self) -> dict[str, object]:
        seconds = [round(day * DAY_SECONDS, 1) for day in self.days]
        return {"seconds": seconds, "events": self.events, **self.held}
