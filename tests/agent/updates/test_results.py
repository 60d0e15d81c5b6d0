"""The kept results of built images hold what the manual says of them."""

from pathlib import Path

import pytest
from support.commands import compared, ctbench, records_in

from ctbench.formats import cuts
from ctbench.formats.engines import engine_specs
from ctbench.formats.suites import update

ROOT = Path(__file__).parents[3]
RESULTS = ROOT / "tests/data/updates/results"
ENGINES = ("balena", "docker", "flatpak", "lxc", "podman")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_servers_bytes_are_the_interfaces_and_each_dose_holds(engine):
    (measured,) = (one for one in records_in(RESULTS / engine) if one.get("suite") == update.NAME)
    ways = engine_specs()[engine].update_methods
    assert set(measured["raw"]) == {f"{change}.{way}" for change in update.TYPICAL for way in ways}
    for counts in measured["raw"].values():
        assert counts["server_bytes"] == pytest.approx(counts["loopback_bytes"], rel=0.05)
    assert [dose["read"] for dose in measured["doses"]] == pytest.approx([4] * len(ways), rel=0.03)


def test_a_delta_sends_little_more_than_the_librarys_new_bytes():
    entries, _ = compared(RESULTS, "--baseline=lxc")
    for engine in ("balena", "flatpak"):
        assert 64 < 1024 * entries[engine, "update.library.delta.wire"]["mean"] < 96


def test_a_devices_data_and_wear_follow_from_them():
    budget = ROOT / "examples/device.toml"
    options = ("--baseline=lxc", "--budget", budget, "--details")
    said = ctbench("check", RESULTS, *options, status=1).stdout
    # Docker: twice 15.57 MiB and 5.4 % of headers; and 8 GB * 30000 / 8 at 286 MiB a day.
    assert "32.8 MiB a month" in " ".join(said.split())
    assert "over 100 years" in " ".join(said.split())


@pytest.mark.parametrize("engine", ["balena", "docker", "flatpak"])
def test_twenty_cuts_each_left_their_record_and_are_counted(engine):
    made = [one["cut"] for one in records_in(RESULTS / engine) if "cut" in one]
    assert [cut["phase"] for cut in made] == ["during", "after"] * 10
    own = compared(RESULTS, "--baseline=lxc")[1]["cuts"]["engines"][engine]
    expected = {"balena": (6, 14, 0), "docker": (0, 12, 8), "flatpak": (3, 17, 0)}
    assert (own["old"], own["new"], own["wiped"]) == expected[engine]


@pytest.mark.parametrize("engine", ["docker", "flatpak"])
def test_a_file_damaged_on_purpose_was_found(engine):
    (found,) = (one for one in records_in(RESULTS / engine) if one.get("suite") == cuts.REHEARSAL)
    assert found["facts"]["damaged on purpose"].startswith(f"{cuts.OUTCOMES['damaged']}: 1 changed")


def test_dockers_store_broke_because_a_listed_images_files_were_empty():
    counts = compared(ROOT / "tests/data/faults/results")[1]["cuts"]["engines"]["docker"]
    assert counts["wiped"] == 1
    assert "of 27 new files in the store, 25 had no bytes" in counts["store"]
    assert "still listed the new release as complete" in counts["store"]
