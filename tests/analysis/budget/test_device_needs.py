"""What a [device] counts and leaves out, and which power cuts count beside it."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.commands import ctbench, saved
from support.synthetic import measurement, write_run
from support.synthetic_lifetime import cut, write_engine

from ctbench.cli import main
from ctbench.formats.measuring import phases
from ctbench.formats.suites import headroom, storage, update

UPDATES = Path(__file__).parents[2] / "data/updates/results"
CUTS = '[[limit]]\nmetric = "cuts.needing_a_visit"\nmax = "20 %"\n'
GOOD = ["new"] * 20


def chosen(path, folder, budget):
    """Whether or not an engine fits."""
    file = saved(folder, budget, "budget.toml")
    result = CliRunner().invoke(main, ["choose", str(path), f"--budget={file}", "--format=json"])
    return json.loads(result.stdout)


def figures(path, folder, engine, **device):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in device.items())
    return chosen(path, folder, f"[device]\n{table}")["device"]["engines"][engine]


def checked(path, folder, budget, status, *more):
    file = saved(folder, budget, "budget.toml")
    return " ".join(ctbench("check", path, "--budget", file, *more, status=status).stdout.split())


def window(total, iteration=1, **owners):
    values = phases.WITH_CODE.at(phase="workload").of(total)
    for owner, mib in owners.items():
        values |= phases.OWNED.at(phase="workload", owner=owner).of(mib)
    return measurement("workload", iteration, values)


def three_boots(root, records):
    for boot, noise in enumerate((0, 0.1, -0.05)):
        write_run(root / "results", "lxc", boot, records(noise))
    return root / "results"


def test_dockers_kept_update_needs_more_than_256_mib(tmp_path):
    ram = figures(UPDATES / "docker", tmp_path, "docker", ram="256 MiB", updates_per_month=2)["ram"]
    assert ram["parts"] == pytest.approx(
        {
            "workload.memory_with_code": 225.8,
            "workload.memory.tmpfs": 8.6,
            "workload.memory.agent": -11.5,
            "workload.memory.peers": -14.8,
            "update.library.plain.peak_memory": 50.6,
        },
        abs=0.05,
    )
    assert ram["value"] > 256


def test_ram_is_the_worst_iteration_without_what_is_ours(tmp_path):
    owners = {"agent": 11, "peers": 15, "tmpfs": 8}
    root = three_boots(tmp_path, lambda n: [window(90 + n, **owners), window(120 + n, 2, **owners)])
    ram = figures(root, tmp_path, "lxc", ram="110 MiB")["ram"]
    assert (ram["value"], ram["status"]) == (pytest.approx(102, abs=0.1), "holds")


@pytest.mark.parametrize(
    ("owner", "ram", "status"),
    [("daemon", 500, "missing"), ("daemon", 140, "broken"), ("agent", 100, "holds")],
)
def test_growth_holds_no_limit_unless_it_is_our_own(tmp_path, owner, ram, status):
    def records(noise):
        return [window(60 + 30 * i + noise, i, **{owner: 30 * i}) for i in (1, 2, 3)]

    found = figures(three_boots(tmp_path, records), tmp_path, "lxc", ram=f"{ram} MiB")["ram"]
    assert found["status"] == status
    assert found["words"].startswith("at least 150 MiB") == (owner == "daemon")


@pytest.mark.parametrize(("ram", "status"), [(90, "holds"), (75, "inconclusive"), (65, "broken")])
def test_a_search_may_have_dropped_our_code_already(tmp_path, ram, status):
    def records(noise):
        searched = measurement("headroom", 1, headroom.NEEDED.of(100 + noise, 1))
        return [window(110 + noise, agent=10, peers=20), searched]

    found = figures(three_boots(tmp_path, records), tmp_path, "lxc", ram=f"{ram} MiB")["ram"]
    assert found["status"] == status


@pytest.mark.parametrize(("ram", "status"), [(110, "holds"), (90, "missing")])
def test_a_search_alone_does_not_tell_our_share(tmp_path, ram, status):
    root = three_boots(
        tmp_path, lambda n: [measurement("headroom", 1, headroom.NEEDED.of(100 + n))]
    )
    assert figures(root, tmp_path, "lxc", ram=f"{ram} MiB")["ram"]["status"] == status


@pytest.mark.parametrize(
    ("engine", "given", "status", "mib"),
    [
        ("docker", {"years": 10}, "broken", 327.6 + 56.1 + 239 * 49.83),
        ("docker", {"years": 10, "releases_kept": 1}, "holds", 327.6 + 56.1 + 49.83),
        ("docker", {}, "missing", None),
        ("lxc", {}, "holds", 144.4 + 64.8),
    ],
)
def test_what_updates_leave_behind_fills_the_flash(tmp_path, engine, given, status, mib):
    found = figures(UPDATES / engine, tmp_path, engine, flash="8 GB", updates_per_month=2, **given)
    assert found["flash"]["status"] == status
    assert found["flash"]["value"] == (mib and pytest.approx(mib, rel=0.001))


@pytest.mark.parametrize(("flash", "status"), [(310, "holds"), (280, "missing"), (190, "broken")])
def test_our_payload_beside_an_application_rules_no_engine_out(tmp_path, flash, status):
    running = measurement("application", 1, phases.CORRECTED.at(phase="application").of(50))
    stored = measurement("storage", 1, storage.TOTAL.of(300) | storage.STORE.of(100))
    root = three_boots(tmp_path, lambda _: [running, stored])
    assert figures(root, tmp_path, "lxc", flash=f"{flash} MiB")["flash"]["status"] == status


@pytest.mark.parametrize(("flash", "status"), [(241, "holds"), (239, "broken")])
def test_a_payload_whose_size_was_recorded_is_taken_off(tmp_path, flash, status):
    running = measurement("application", 1, phases.CORRECTED.at(phase="application").of(50))
    sizes = storage.TOTAL.of(300) | storage.STORE.of(100) | storage.PAYLOAD.of(60)
    root = three_boots(tmp_path, lambda _: [running, measurement("storage", 1, sizes)])
    found = figures(root, tmp_path, "lxc", flash=f"{flash} MiB")["flash"]
    assert (found["status"], found["value"]) == (status, 240)


def test_starts_that_were_not_measured_leave_the_wear_missing(tmp_path):
    daily = phases.DAILY.at(phase="workload")
    stored = measurement("storage", 1, storage.TOTAL.of(300))
    root = three_boots(tmp_path, lambda n: [measurement("workload", 1, daily.of(500 + n)), stored])
    device = {"endurance": "3 TB", "years": 10}
    wear = figures(root, tmp_path, "lxc", **device)["wear"]
    assert wear["status"] == "missing"
    assert wear["words"].startswith("wears out in at most 16 years; ")
    assert wear["words"].endswith("no value for workload.start_written")
    assert figures(root, tmp_path, "lxc", starts_per_day=0, **device)["wear"]["status"] == "holds"


@pytest.mark.parametrize(
    ("allowance", "status"), [(33, "broken"), (35, "inconclusive"), (36, "holds")]
)
def test_data_has_a_real_links_headers(tmp_path, allowance, status):
    device = {"updates_per_month": 2, "data_allowance": f"{allowance} MB"}
    assert figures(UPDATES / "docker", tmp_path, "docker", **device)["data"]["status"] == status


@pytest.mark.parametrize(
    ("allowance", "by", "fit"), [(5, "a binary delta", []), (50, "a pull", ["balena"])]
)
def test_data_and_cuts_count_together_only_for_one_way_of_updating(tmp_path, allowance, by, fit):
    root = write_engine(tmp_path / "results", "balena", cuts=GOOD)
    device = f'[device]\nupdates_per_month = 2\ndata_allowance = "{allowance} MiB"\n'
    said = chosen(root, tmp_path, CUTS + device)
    assert (said["device"]["engines"]["balena"]["update"]["by"], said["fit"]) == (by, fit)
    assert fit or 'update.means = ["delta"]' in said["undecided"]["balena"][0]


@pytest.mark.parametrize(("way", "status"), [("plain", 0), ("delta", 1)])
def test_so_do_a_limit_on_data_and_one_on_cuts(tmp_path, way, status):
    root = write_engine(tmp_path / "results", "balena", cuts=GOOD)
    metric = update.WIRE.at(change="library", means=way).name
    checked(root, tmp_path, f'{CUTS}[[limit]]\nmetric = "{metric}"\nmax = 99', status)


def tear(run):
    file = run / "records.jsonl"
    file.write_bytes(file.read_bytes().replace(b'"outcome"', bytes(9)))


def kill(run):
    file = run / "records.jsonl"
    file.write_bytes(file.read_bytes().splitlines(keepends=True)[0])


@pytest.mark.parametrize(
    ("befall", "outcome"), [(tear, "missing"), (shutil.rmtree, "missing"), (kill, "failed")]
)
def test_a_cut_that_is_lost_or_was_never_judged_helps_no_engine(tmp_path, befall, outcome):
    root = write_engine(tmp_path / "results", "docker", boots=1, cuts=GOOD)
    write_run(root, "docker", 121, [cut(21, "new")], role="cut")
    checked(root, tmp_path, CUTS, 0)
    befall(next((root / "docker").glob("0110-*")))
    other = "missing" if outcome == "failed" else "failed"
    assert f"docker {outcome}" in checked(root, tmp_path, CUTS, 1, "--allow", other)


def test_the_kept_cuts_are_all_there(tmp_path):
    for engine in ("flatpak", "balena"):
        checked(UPDATES / engine, tmp_path, CUTS, 0)
