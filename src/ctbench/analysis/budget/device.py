"""The device that a budget describes, in its `[device]` table."""

import math
from dataclasses import dataclass

from ctbench.hostutil.units import DAYS_A_YEAR, Amount

RAM, FLASH, WEAR, DATA = "device.ram", "device.flash", "device.wear", "device.data"
TITLES = {RAM: "RAM", FLASH: "Flash", WEAR: "Wear", DATA: "Data"}
# These two are no sums of MiB, and are judged apart.
SERVICE_CALLS, FAULTS = "device.service_calls", "device.faults"
FAILURE_TITLES = {SERVICE_CALLS: "Service calls", FAULTS: "Failed updates"}
UPDATE_METHODS = ("own", "plain", "any")


@dataclass(frozen=True)
class DeviceSpec:
    """Amounts are as the user wrote them. What is None was not given, and limits nothing."""

    ram: Amount | None = None
    flash: Amount | None = None
    endurance: Amount | None = None  # Cycles, or with a unit all that may be written.
    write_amplification: float = 1
    years: float | None = None
    updates_per_month: float = 0
    data_allowance: Amount | None = None  # For a month.
    releases_kept: int | None = None  # Old ones, where the user's updater removes the rest.
    starts_per_day: float = 1
    restarts_per_day: float = 0  # Of the application, with no reboot.
    log_lines_per_day: float = 0  # Beyond those that it wrote in the soak.
    uptime_days: float | None = None  # The longest between two reboots.
    change: str | None = None
    means: str = UPDATE_METHODS[0]
    power_cuts_per_year: float | None = None
    service_calls: float | None = None  # The most after power cuts, per 1,000 devices a year.
    survives: tuple[str, ...] = ()  # Faults of an update.

    @property
    def writable_mib(self) -> float | None:
        """What Linux may write before the flash wears out."""
        if not self.endurance:
            return None
        cycled = self.endurance.number * (mib(self.flash) or 0)
        return ((self.endurance.unit and mib(self.endurance)) or cycled) / self.write_amplification

    @property
    def old_releases(self) -> int | None:
        """How many lie on the flash while the last update of its life is made."""
        if not self.years:
            return self.releases_kept
        every = math.ceil(12 * self.years * self.updates_per_month) - 1
        return every if self.releases_kept is None else min(every, self.releases_kept)

    @property
    def aspects(self) -> list[str]:
        """Those of which it says enough for a figure, whether or not it limits them."""
        given = (self.ram, self.flash, self.endurance, self.updates_per_month)
        return [aspect for aspect, one in zip(TITLES, given, strict=True) if one]

    def growing_days(self, aspect: str) -> float:
        """How long something may grow. A reboot empties the memory."""
        life = self.years * DAYS_A_YEAR if self.years else math.inf
        return min(life, self.uptime_days) if aspect == RAM and self.uptime_days else life

    def bound(self, aspect: str, once_mib: float = 0) -> float | None:
        """In MiB; for wear each day, after what is written once; for data each month."""
        if aspect != WEAR:
            return mib({RAM: self.ram, FLASH: self.flash, DATA: self.data_allowance}[aspect])
        if not self.years or self.writable_mib is None:
            return None
        return (self.writable_mib - once_mib) / (self.years * DAYS_A_YEAR)

    def asked(self) -> dict[str, str]:
        """Each aspect that it limits, with that limit in words."""
        words = {
            RAM: f"max {self.ram}",
            FLASH: f"max {self.flash}",
            WEAR: f"must last {self.years or 0:g} {'year' if self.years == 1 else 'years'}",
            DATA: f"max {self.data_allowance} a month",
        }
        return {aspect: said for aspect, said in words.items() if self.bound(aspect) is not None}

    def asked_of_failures(self) -> dict[str, str]:
        """The same for the limits on what goes wrong."""
        calls = f"max {self.service_calls or 0:g} a year in 1,000 devices"
        asked = {SERVICE_CALLS: calls} if self.service_calls else {}
        return asked | ({FAULTS: f"survives {', '.join(self.survives)}"} if self.survives else {})


def mib(amount: Amount | None) -> float | None:
    return amount.to("MiB") if amount else None
