"""A folder stands in for sysfs: there is no INA2xx here."""

import pytest

from ctbench.agent.instruments import power_sensor


def hwmon(sys, number, **files):
    folder = sys / f"class/hwmon/hwmon{number}"
    folder.mkdir(parents=True)
    for name, content in {"in1_input": 5000, "power1_input": 3_000_000, **files}.items():
        (folder / name).write_text(f"{content}\n")
    return folder


def test_other_monitors_are_not_taken_for_one(tmp_path):
    hwmon(tmp_path, 0, name="cpu_thermal")
    hwmon(tmp_path, 1, name="rpi_volt")
    assert power_sensor.find(tmp_path, 10) is None


def test_the_shunt_and_the_averaging_are_set(tmp_path):
    hwmon(tmp_path, 0, name="cpu_thermal")
    folder = hwmon(tmp_path, 1, name="ina226", shunt_resistor=10000, update_interval=35)
    sensor = power_sensor.find(tmp_path, 20)
    assert (folder / "shunt_resistor").read_text() == "20000"
    assert (folder / "update_interval").read_text() == "1000"
    assert (sensor.name, sensor.watts()) == ("ina226", 3.0)
    assert sensor.resolution_w == pytest.approx(0.003125)
    (folder / "power1_input").write_text("2910000\n")
    assert sensor.watts() == pytest.approx(2.91)


def test_zero_leaves_the_shunt(tmp_path):
    folder = hwmon(tmp_path, 0, name="ina219", shunt_resistor=10000)
    assert power_sensor.find(tmp_path, 0).resolution_w == pytest.approx(0.02)
    assert (folder / "shunt_resistor").read_text() == "10000\n"


@pytest.mark.parametrize(("device_tree", "watts"), [(1000, 0.2), (None, 2.0)])
def test_a_driver_with_a_fixed_shunt_is_rescaled(tmp_path, device_tree, watts):
    node = hwmon(tmp_path, 0, name="ina238") / "device/of_node"
    if device_tree:
        node.mkdir(parents=True)
        (node / "shunt-resistor").write_bytes(device_tree.to_bytes(4, "big"))
    sensor = power_sensor.find(tmp_path, 15)
    assert sensor.watts() == pytest.approx(watts)
    assert sensor.resolution_w == pytest.approx(5e-6 / 0.015 * 5)


def test_a_built_in_shunt_is_not_overridden(tmp_path):
    hwmon(tmp_path, 0, name="ina260")
    sensor = power_sensor.find(tmp_path, 100)
    assert (sensor.watts(), sensor.resolution_w) == pytest.approx((3.0, 0.01))


def test_a_chip_is_declared_unless_its_address_is_taken(tmp_path):
    new_device = tmp_path / "bus/i2c/devices/i2c-1/new_device"
    new_device.parent.mkdir(parents=True)
    power_sensor.declare(tmp_path, "ina226", timeout_s=0)
    assert new_device.read_text() == "ina226 0x40\n"
    (tmp_path / "bus/i2c/devices/1-0040").mkdir()
    power_sensor.declare(tmp_path, "ina219", timeout_s=0)
    assert new_device.read_text() == "ina226 0x40\n"
