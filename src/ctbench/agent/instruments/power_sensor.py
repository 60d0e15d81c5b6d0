"""An INA2xx power monitor in the board's supply, read through hwmon."""

from pathlib import Path
from typing import NamedTuple

from ctbench.agent.deadlines import wait_for
from ctbench.formats.measuring.sensors import CHIPS

_DRIVER_DEFAULT_MICROOHM = 10_000
_HEADER_BUS, _ADDRESS = 1, 0x40


class Sensor(NamedTuple):
    name: str
    resolution_w: float
    power_file: Path
    watts_per_count: float

    def watts(self) -> float:
        """Raises OSError when the chip does not answer."""
        return int(self.power_file.read_bytes()) * self.watts_per_count


def find(sys: Path, shunt_milliohm: float) -> Sensor | None:
    """The first INA2xx, set up for this shunt; 0 leaves the shunt that the driver assumes."""
    for name_file in sorted(sys.glob("class/hwmon/*/name")):
        name = name_file.read_text().strip()
        if name in CHIPS:
            return _set_up(name_file.parent, name, round(shunt_milliohm * 1000))
    return None


def declare(sys: Path, chip: str, timeout_s: float = 5.0) -> None:
    """Tell the kernel of a chip on the header's I2C pins that no overlay describes."""
    devices = sys / "bus/i2c/devices"
    device = devices / f"{_HEADER_BUS}-{_ADDRESS:04x}"
    if not device.exists():
        (devices / f"i2c-{_HEADER_BUS}/new_device").write_text(f"{chip} {_ADDRESS:#x}\n")
    # udev loads the driver in its own time.
    wait_for(lambda: any(device.glob("hwmon/*/name")), timeout_s, interval=0.1)


def _set_up(hwmon: Path, name: str, wanted_microohm: int) -> Sensor:
    chip = CHIPS[name]
    assumed = chip.built_in_microohm or _set_shunt(hwmon, wanted_microohm)
    real = chip.built_in_microohm or wanted_microohm or assumed
    # Averaging in the chip covers the time between two samples, not only the moment at which
    # the agent is awake.
    if (hwmon / "update_interval").exists():
        (hwmon / "update_interval").write_text("1000")
    current_step_a = chip.shunt_step_v / (real * 1e-6)
    volts = int((hwmon / "in1_input").read_bytes()) / 1000
    resolution_w = current_step_a * max(chip.power_step, volts)
    return Sensor(name, resolution_w, hwmon / "power1_input", 1e-6 * assumed / real)


def _set_shunt(hwmon: Path, wanted_microohm: int) -> int:
    """The shunt that the driver calculates with. The ina238 driver's is fixed at boot."""
    setting = hwmon / "shunt_resistor"
    if setting.exists():
        if wanted_microohm:
            setting.write_text(str(wanted_microohm))
        return int(setting.read_bytes())
    device_tree = hwmon / "device/of_node/shunt-resistor"
    if device_tree.exists():
        return int.from_bytes(device_tree.read_bytes(), "big")
    return _DRIVER_DEFAULT_MICROOHM
