"""The INA2xx power monitors that the agent can read."""

from typing import NamedTuple


class _Chip(NamedTuple):
    shunt_step_v: float
    # The power register's step, in steps of the current.
    power_step: float
    built_in_microohm: int = 0


CHIPS = {
    "ina219": _Chip(10e-6, 20),
    "ina220": _Chip(10e-6, 20),
    "ina226": _Chip(2.5e-6, 25),
    "ina230": _Chip(2.5e-6, 25),
    "ina231": _Chip(2.5e-6, 25),
    "ina237": _Chip(5e-6, 0.2),
    "ina238": _Chip(5e-6, 0.2),
    "ina260": _Chip(2.5e-6, 8, built_in_microohm=2000),
}
