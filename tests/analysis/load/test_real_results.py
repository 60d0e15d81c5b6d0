"""The results that built images wrote in QEMU."""

import json
from pathlib import Path

import pytest
from support.commands import compared, records_in

from ctbench.agent.instruments import markers
from ctbench.analysis.model.runs import load_runs
from ctbench.formats.results import holds

ROOT = Path(__file__).parents[3]
RESULTS = ROOT / "tests/results"
ENGINES = sorted({run.parents[1].name for run in RESULTS.glob("*/*/records.jsonl")} - {"baseline"})
MEMORY = "workload.memory_corrected"


@pytest.fixture(scope="module")
def entries():
    return compared(RESULTS)[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_every_boot_opens_whole_and_only_what_emulation_allows_is_judged(entries, engine):
    memory, work = entries[engine, MEMORY], entries[engine, "workload.messages"]
    assert (memory["n"], memory["iterations"], memory["failed"]) == (3, 3, 0)
    assert memory["difference_low"] < memory["difference"] < memory["difference_high"]
    assert memory["no_verdict"] is None
    assert work["min"] > 0
    assert entries[engine, "workload.cpu_per_message"]["verdict"] == "worse"
    assert entries[engine, "boot.first_message"]["no_verdict"] == "emulated"


@pytest.mark.parametrize("engine", ["baseline", *ENGINES])
def test_every_dose_held(engine):
    records = (record for run in load_runs(RESULTS / engine) for record in run.measurements)
    doses = [dose for record in records for dose in record.get("doses", [])]
    assert len(doses) >= 12
    assert [dose for dose in doses if not holds(dose)] == []


def test_one_payload_takes_one_amount_of_storage_under_every_engine(entries):
    assert all(abs(entries[e, "storage.store"]["percent"]) < 10 for e in ENGINES if e != "incus")


def test_a_daemon_costs_memory_while_nothing_runs(entries):
    idle = {engine: entries[engine, "idle.memory_corrected"]["difference"] for engine in ENGINES}
    assert min(idle["docker"], idle["balena"]) > 10 > idle["lxc"] > 0
    assert entries["lxc", "idle.memory.daemon"]["mean"] == 0


def test_a_shootout_card_holds_whole_rounds_in_changing_orders():
    folder = ROOT / "tests/data/shootout"
    heads = (json.loads(run.read_bytes().splitlines()[0]) for run in folder.rglob("records.jsonl"))
    engines = {(h["shootout"]["round"], h["shootout"]["position"]): h["engine"] for h in heads}
    orders = {tuple(engines[round_, place] for place in range(1, 6)) for round_ in (1, 2, 3)}
    assert len(orders) == 3
    assert {len(set(order)) for order in orders} == {5}
    docker = compared(folder)[0]["docker", "idle.memory_corrected"]
    assert (docker["n"], docker["verdict"]) == (3, "worse")


@pytest.fixture(scope="module")
def suites():
    return compared(ROOT / "tests/data/suites")


@pytest.mark.parametrize(
    "engine", ["docker", "flatpak", "incus", "kvm", "lxc", "lxc-unprivileged", "nspawn", "podman"]
)
def test_every_suite_gave_figures_under_the_engine_and_the_baseline(suites, engine):
    own = (entry for (name, _), entry in suites[0].items() if name == engine)
    assert {e["metric"].split(".")[0] for e in own if e["difference"] is not None} == {
        *("apps", "cpu", "disk", "footprint", "ipc", "memory", "network", "startup")
    }


def test_warnings_name_a_family_of_metrics_and_several_engines_at_once(suites):
    warnings = suites[1]["warnings"]
    assert (
        "incus, kvm: there is no value for network.host.* (the engine has no host network)."
        in warnings
    )
    assert any("no value for network.*.cycles (" in warning for warning in warnings)
    assert (
        "flatpak: there is no value for network.bridge.* (flatpak has no bridge network)."
        in warnings
    )
    (cached,) = (warning for warning in warnings if "may come from the cache" in warning)
    assert cached.startswith("baseline, docker, flatpak, incus, kvm, lxc, ")


def test_markers_were_played_in_a_guest_as_they_were_planned():
    run = next((ROOT / "tests/data/suites/baseline").glob("0002-*/records.jsonl"))
    played = [r for r in map(json.loads, run.read_bytes().splitlines()) if r["type"] == "marker"]
    assert len(played) == 2
    for marker in played:
        edges = [edge - marker["window_s"][0] for edge in marker["edges_s"]]
        planned = markers.schedule(marker["seed"], marker["chip_s"])
        assert edges == pytest.approx(planned, abs=marker["chip_s"] / 10)


def test_the_worked_example_did_its_work():
    entries = compared(ROOT / "tests/data/mosquitto")[0]
    for engine in ("docker", "lxc", "flatpak"):
        assert entries[engine, "application.work"]["min"] > 10
        assert entries[engine, "headroom.memory"]["n"] == 3


@pytest.mark.parametrize("folder", ["results", "poky"])
def test_lxc_costs_the_same_on_an_efi_board_and_under_another_distro(entries, folder):
    on_efi = compared(ROOT / "tests/data/efi" / folder)[0]
    for metric in (MEMORY, "workload.memory_with_code", "storage.total"):
        expected = entries["lxc", metric]["difference"]
        assert on_efi["lxc", metric]["difference"] == pytest.approx(expected, abs=0.2)


def test_nothing_of_pokys_runs_beside_the_measurement():
    def running(folder):
        idle = (one for one in records_in(folder / "baseline") if one.get("suite") == "idle")
        return {process["name"] for one in idle for process in one["raw"]["processes"]}

    assert "systemd" in running(RESULTS)
    assert running(ROOT / "tests/data/efi/poky") == running(RESULTS)


def test_the_pis_card_ran_to_the_end_and_knew_that_it_was_emulated():
    records = records_in(ROOT / "tests/data/raspi4b/lxc")
    assert [one["status"] for one in records if one["type"] == "end"] == ["done"] * 3
    assert {one["reality"]["cpu"] for one in records if one["type"] == "run"} == {"emulated"}
