"""Writes a day, and a budget's [device]. The runs are synthetic unless they are the kept ones."""

import json
from pathlib import Path

import pytest
from support import synthetic
from support.commands import compared, ctbench, refusal, saved
from support.synthetic_lifetime import write_engine

from ctbench.formats.measuring import phases, wear
from ctbench.formats.suites import update

TESTS = Path(__file__).parents[2]
DEVICE = {
    "ram": '"256 MiB"',
    "flash": '"8 GiB"',
    "endurance": "3000",
    "write_amplification": "8",
    "years": "10",
    "updates_per_month": "2",
    "data_allowance": '"25 MiB"',
}
DEVICE_LIMITS = ("ram", "flash", "wear", "data")
WRITABLE_MIB = 8192 * 3000 / 8
LINK = (1500 + 26) / 1448  # A full packet and half an acknowledgement, for each segment.


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("device")
    for engine in ("baseline", "docker", "balena", "lxc"):
        write_engine(root, engine)
    return root


def budget(folder, **changed):
    lines = (f"{key} = {value}\n" for key, value in (DEVICE | changed).items() if value)
    return saved(folder, "[device]\n" + "".join(lines), "budget.toml")


def chosen(path, file, status=0):
    return json.loads(
        ctbench("choose", path, "--budget", file, "--format", "json", status=status).stdout
    )


def windows(root, engine, *kib, seconds=120, is_earlier=False, phase="workload"):
    """A boot for each amount that was written in its window."""
    written, daily = phases.WRITTEN.at(phase=phase), phases.DAILY.at(phase=phase)
    for boot, amount in enumerate(kib, start=1):
        values = written.of(amount) | ({} if is_earlier else wear.per_day(daily, amount, seconds))
        record = synthetic.measurement(phase, 1, values, window_s=[50, 50 + seconds])
        synthetic.write_run(root, engine, boot, [record])
    return root


def test_the_figures_are_those_worked_out_on_paper(results, tmp_path):
    said = chosen(results, budget(tmp_path))
    balena = said["device"]["engines"]["balena"]
    each_day = 600 + (1536 + 512) / 1024 + 30 * 2 * 12 / 365.25
    assert balena["wear"]["value"] == pytest.approx(each_day)
    assert balena["wear"]["years"] == pytest.approx((WRITABLE_MIB - 100) / each_day / 365.25)
    assert balena["wear"]["words"] == "wears out in about 14 years"
    assert balena["data"]["words"] == "0.527 MiB a month"
    assert (balena["flash"]["value"], balena["ram"]["value"]) == pytest.approx(
        (250 + 50 + 2 * 239, 150 + 12)
    )
    assert said["fit"] == ["balena"]
    assert said["ruled_out"] == {
        "docker": [
            "RAM: 56 MiB over (max 256 MiB)",
            "Wear: wears out in about 2.1 years (must last 10 years)",
        ],
        "lxc": ["Data: 4.5 MiB/month over (max 25 MiB a month)"],
    }


@pytest.mark.parametrize(("years", "status"), [(13.9, 0), (13.95, 1)])
def test_the_gate_turns_where_the_flash_wears_out(results, tmp_path, years, status):
    ctbench("check", results / "balena", "--budget", budget(tmp_path, years=years), status=status)


def test_an_endurance_in_bytes_needs_no_size_and_no_amplification(results, tmp_path):
    file = budget(tmp_path, endurance='"3000 GiB"', flash="", write_amplification="")
    assert "14 years" in chosen(results, file)["device"]["engines"]["balena"]["wear"]["words"]


@pytest.mark.parametrize(
    ("means", "balena", "lxc"),
    [
        ("", "a binary delta", "the whole root"),
        ('"plain"', "a pull", "the whole root"),
        ('"any"', "a binary delta", "rsync"),
    ],
)
def test_rsync_counts_only_when_asked_and_the_means_are_named(
    results, tmp_path, means, balena, lxc
):
    device = chosen(results, budget(tmp_path, means=means))["device"]
    assert [device["engines"][e]["update"]["by"] for e in ("balena", "lxc")] == [balena, lxc]
    assert "one library, a typical change" in device["assumptions"][-1]
    assert f"{lxc} (baseline, lxc)" in device["assumptions"][-1]


@pytest.mark.parametrize(("change", "mib"), [("", 40), ('"line"', 0.2), ('"rebuild"', None)])
def test_the_users_own_release_comes_before_a_typical_change(tmp_path, change, mib):
    for engine in ("baseline", "docker"):
        root = write_engine(tmp_path / "results", engine, changes=("line", "library", "release"))
    said = chosen(root, budget(tmp_path, change=change), status=1)
    assert said["device"]["engines"]["docker"]["data"]["value"] == pytest.approx(mib and mib * LINK)


def test_what_was_not_measured_can_break_a_limit_but_not_hold_it(tmp_path):
    for engine in ("baseline", "docker", "lxc"):
        root = write_engine(tmp_path / "results", engine, changes=())
    said = chosen(root, budget(tmp_path, ram=""), status=1)
    assert "wears out in at most 2.1 years" in said["ruled_out"]["docker"][0]
    assert all("the update suite was not run" in reason for reason in said["undecided"]["lxc"])
    assert said["device"]["engines"]["lxc"]["wear"]["years"] is None


@pytest.mark.parametrize(
    ("options", "doubt"),
    [({"boots": 1}, "one boot"), ({"reality": {"cpu": "emulated"}}, "emulated")],
)
def test_wear_is_no_surer_than_its_parts(tmp_path, options, doubt):
    root = write_engine(tmp_path / "results", "balena", **options)
    result = ctbench("check", root, "--budget", budget(tmp_path), "--format", "markdown", status=1)
    assert "| inconclusive | balena | device.wear |" in result.stdout
    assert f"about 14 years ({doubt})" in result.stdout


def test_no_allowance_lets_pass_a_part_that_is_already_too_much(tmp_path):
    root = write_engine(tmp_path / "results", "docker", boots=1, changes=())
    file = budget(tmp_path, ram="", allow='["missing", "inconclusive"]')
    result = ctbench("check", root, "--budget", file, "--format", "markdown", status=1)
    assert "wears out in at most 2.1 years (one boot)" in result.stdout


def test_a_device_that_limits_nothing_still_gets_its_figures(results, tmp_path):
    file = saved(tmp_path, "[device]\nupdates_per_month = 4\n", "budget.toml")
    assert chosen(results, file)["device"]["engines"]["docker"]["data"]["value"] == pytest.approx(
        40 * LINK
    )
    assert "no [[limit]]" in refusal("check", results, "--budget", file)


def test_the_report_and_junit_have_the_figures_and_the_assumptions(results, tmp_path):
    file, page, junit = budget(tmp_path), tmp_path / "page.html", tmp_path / "check.xml"
    ctbench("report", results, "--budget", file, "-o", page)
    ctbench("check", results, "--budget", file, "--junit", junit, status=1)
    first, _, rest = page.read_text().partition('id="details"')
    assert 'class="figure holds">162<' in first and 'class="figure broken">29.5<' in first
    for part in ("fits: 162 MiB", "about 14 years", "29.5 MiB a month", "write amplification 8"):
        assert part in rest
        assert part in junit.read_text()
    for part in ("<h2>Updates</h2>", "Peak extra storage (MiB)", "a binary delta", "Intake (MiB)"):
        assert part in rest


@pytest.mark.parametrize(
    ("changed", "line", "said"),
    [
        ({"ram": "512"}, 2, 'as in ram = "512 MiB"'),
        ({"flash": '"8 Gb"'}, 3, "is not a size"),
        ({"flash": '"0 GB"'}, 3, "is not a size"),
        ({"endurance": "0"}, 4, "out of its range"),
        ({"endurance": "true"}, 4, "not an amount"),
        ({"write_amplification": ""}, 4, "without write_amplification"),
        ({"write_amplification": "0.5"}, 5, "from 1"),
        ({"years": '"10 months"'}, 6, "plain number"),
        ({"releases_kept": "1.5"}, 9, "not a whole number"),
        ({"releases_kept": "0", "updates_per_month": "", "data_allowance": ""}, 7, "has no effect"),
        ({"updates_per_month": ""}, 7, "without updates_per_month"),
        ({"flash_size": '"8 GB"'}, 9, "Did you mean flash?"),
        ({"change": '"libary"'}, 9, "Did you mean library?"),
        ({"prefer": '"storage.total"'}, 9, "top of the file"),
        (dict.fromkeys(DEVICE, ""), 1, "says nothing of the device"),
    ],
)
def test_a_fault_in_the_table_is_told_with_its_line(results, tmp_path, changed, line, said):
    error = refusal("check", results, "--budget", budget(tmp_path, **changed))
    assert f"budget.toml, line {line}:" in error
    assert said in error


def test_the_example_is_a_whole_device(results):
    said = chosen(results, TESTS.parent / "examples/device.toml")
    statuses = [said["device"]["engines"]["docker"][one]["status"] for one in DEVICE_LIMITS]
    assert statuses == ["holds"] * 4


def test_an_update_may_free_storage(tmp_path):
    kept = update.KEPT.at(change="release", means="plain")
    for engine in ("baseline", "docker"):
        synthetic.write_run(tmp_path, engine, 1, [synthetic.measurement("update", 1, kept.of(-3))])
    assert compared(tmp_path)[0]["docker", kept.name]["mean"] == -3


def test_an_allowance_may_name_its_time(results, tmp_path):
    for allowance, status in (('"1.1 MiB/day"', 0), ('"28.5 MiB a month"', 1)):
        file = budget(tmp_path, data_allowance=allowance)
        ctbench("check", results / "lxc", "--budget", file, status=status)


@pytest.mark.parametrize("is_earlier", [False, True])
@pytest.mark.parametrize("metric", ["workload.flash_per_day", "workload.flash_written"])
def test_a_limit_in_mib_a_day(tmp_path, metric, is_earlier):
    root = windows(tmp_path / "results", "lxc", 128, 128, 128, is_earlier=is_earlier)
    for most, status in ((90, 0), (89, 1)):
        file = saved(tmp_path, f'[[limit]]\nmetric = "{metric}"\nmax = "{most} MiB/day"', "b.toml")
        ctbench("check", root, "--budget", file, status=status)


@pytest.mark.parametrize(("kib", "seconds"), [(0, 120), (500, 20)])
def test_a_short_window_says_so_and_passes_no_limit(tmp_path, kib, seconds):
    for engine in ("baseline", "lxc"):
        root = windows(tmp_path / "results", engine, kib, kib, kib, seconds=seconds)
    entries, document = compared(root)
    assert entries["lxc", "workload.flash_per_day"]["mean"] is None
    assert any("too short" in warning for warning in document["warnings"])
    file = budget(tmp_path, updates_per_month="", data_allowance="")
    wearing = chosen(root, file, status=1)["device"]["engines"]["lxc"]["wear"]
    assert (wearing["status"], wearing["years"]) == ("missing", None)
    assert "too short" in wearing["words"]


def test_silent_windows_count_beside_one_that_caught_a_rare_write(tmp_path):
    windows(tmp_path, "baseline", 0, 0, 0, seconds=60, phase="idle")
    windows(tmp_path, "incus", 100, 0, 0, seconds=60, phase="idle")
    entry = compared(tmp_path)[0]["incus", "idle.flash_per_day"]
    assert (entry["n"], entry["baseline_n"]) == (3, 0)
    assert entry["mean"] == pytest.approx((100 + 4 + 4) / 3 / 1024 * 1440)


def test_an_earlier_budget_with_a_pattern_passes_as_it_did(tmp_path):
    file = saved(tmp_path, '[[limit]]\nmetric = "workload.flash*"\nmax = "100 KiB"', "budget.toml")
    assert "8 of 8 limits held" in ctbench("check", TESTS / "results", "--budget", file).stdout


def test_the_kept_results_have_too_short_a_window_and_say_so(tmp_path):
    file = budget(tmp_path, updates_per_month="", data_allowance="")
    lxc = chosen(TESTS / "results", file, status=1)["device"]["engines"]["lxc"]
    assert (lxc["ram"]["status"], lxc["flash"]["status"]) == ("holds", "holds")
    assert lxc["wear"]["words"].endswith("too short to see periodic writes; it needs 60 s")
