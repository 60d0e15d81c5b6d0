"""The kept results of variants bear out what the guide says of them."""

from pathlib import Path

from support.commands import compared, records_in

from ctbench.formats.results import holds

DATA = Path(__file__).parents[2] / "data"
RESULTS = DATA / "variants/results"


def test_tuned_docker_has_less_than_half_of_the_cpu_overhead_and_less_memory():
    entries, _ = compared(DATA / "gateway/results")
    usual, tuned = (entries[row, "application.cpu"] for row in ("docker", "docker-tuned"))
    assert tuned["difference"] < usual["difference"] / 2
    against_docker, _ = compared(DATA / "gateway/results", "--baseline=docker")
    assert against_docker["docker-tuned", "application.memory_corrected"]["verdict"] == "better"


def test_twenty_cuts_of_tuned_docker_needed_no_wipe():
    outcomes = [one["cut"]["outcome"] for one in records_in(RESULTS / "cuts") if "cut" in one]
    assert len(outcomes) == 20 and set(outcomes) == {"old", "new"}


def test_tuned_podman_is_calibrated_and_writes_less():
    loads = [one for record in records_in(RESULTS / "podman") for one in record.get("doses", [])]
    assert sum(one["name"] == "writes to its own layer" for one in loads) == 2
    assert all(map(holds, loads))
    entries, _ = compared(RESULTS / "podman", "--baseline=podman")
    assert entries["podman-tuned", "application.flash_per_day"]["verdict"] == "better"


def test_two_variants_with_the_same_settings_are_equivalent():
    entries, _ = compared(RESULTS / "twins", "--baseline=baseline-a")
    for metric in ("idle.memory_corrected", "idle.memory_with_code", "idle.cpu"):
        assert entries["baseline-b", metric]["verdict"] == "equivalent"
