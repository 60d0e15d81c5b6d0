"""The answer as a design review reads it: one screen, and a winner that can be shipped."""

import html
import json
import shlex
from pathlib import Path

import pytest
from support import synthetic
from support.commands import ctbench, refusal, saved
from support.synthetic import measurement, write_run
from support.synthetic_lifetime import write_engine

from ctbench.analysis.ranking.shippable import is_serious
from ctbench.formats.apps.services import Service
from ctbench.formats.engines import engine_specs
from ctbench.formats.measuring import phases
from ctbench.formats.suites import storage
from ctbench.hostutil import display

ROOT = Path(__file__).parents[2]
KEPT = [ROOT / "tests/results"]
KEPT += [ROOT / "tests/data" / name / "results" for name in ("ssh", "updates")]
GATEWAY = ROOT / "tests/data/gateway/results"
EXAMPLE = ROOT / "examples/device.toml"
SMALL = '[[limit]]\nmetric = "storage.total"\nmax = "400 MiB"\n'
UPDATED = '[device]\nram = "512 MiB"\nupdates_per_month = 2\n'


def screen(path, budget=None, status=0):
    options = ["--budget", budget] if budget else []
    return ctbench("choose", path, *options, status=status).output


def words(text):
    return " ".join(text.split())


def chosen(path, folder, budget, status=0):
    options = ["--budget", saved(folder, budget, "budget.toml"), "--format", "json"]
    return json.loads(ctbench("choose", path, *options, status=status).stdout)


def assert_has_the_options(command):
    _, name, *rest = shlex.split(command)
    usage = ctbench(name, "--help").stdout
    assert [word for word in rest if word.startswith("-") and word not in usage] == []


def write_stack(root, engine, mib, unmet=(), **options):
    for boot in range(3):
        memory = phases.CORRECTED.at(phase="application").of(mib + boot / 50)
        records = [
            measurement("application", 1, memory, unmet=list(unmet)),
            measurement("storage", 1, storage.TOTAL.of(mib)),
        ]
        write_run(root, engine, boot, records, **options)
    return root


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.parent.name)
def test_kept_results_give_about_one_screen_with_a_heading_that_a_person_knows(path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = screen(path, EXAMPLE, status=1)
    *lines, command = text.splitlines()
    assert len(lines) < 30 and max(map(len, lines)) <= 80
    assert shlex.split(command)[-2:] == ["--budget", str(EXAMPLE)]
    assert "Measured: ctbench 0.1.0 on QEMU (" in text
    assert "docker 26.1.5" in words(text)
    assert "update.library" not in text


def test_what_is_unmeasured_is_said_once():
    text = words(screen(KEPT[0], EXAMPLE, status=1))
    assert text.count("the update suite was not run") == text.count("too short") == 1
    assert "RAM, flash and data for any engine" in text


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ({}, "ctbench flash IMAGE DEVICE"),
        (
            {"reality": {"cpu": "counted", "system": "ctbench 0.2.0"}},
            "ctbench qemu IMAGE... -o DIR",
        ),
        (
            {"reality": {"cpu": "counted", "system": "Debian 13"}, "plan": {"compose": "a b.yaml"}},
            "ctbench demo --compose 'a b.yaml'",
        ),
    ],
)
def test_the_next_command_is_the_targets_own(tmp_path, options, command):
    root = write_stack(tmp_path / "results", "docker", 100, **options)
    said = chosen(root, tmp_path, UPDATED, status=1)
    assert said["next"] == f"{command} --budget {tmp_path / 'budget.toml'}"
    assert_has_the_options(said["next"])


def test_when_nothing_fits_the_next_command_tunes_an_engine_that_has_settings(tmp_path):
    root = write_stack(tmp_path / "results", "lxc", 500)
    assert chosen(root, tmp_path, SMALL, status=1)["next"] is None
    command = chosen(write_stack(root, "docker", 600), tmp_path, SMALL, status=1)["next"]
    assert command.startswith("ctbench ssh HOST") and command.endswith("--tune")
    assert_has_the_options(command)


def test_a_misspelt_metric_is_not_a_reason_to_measure_again(tmp_path):
    root = write_stack(tmp_path / "results", "docker", 100)
    assert chosen(root, tmp_path, SMALL.replace("total", "totl"), status=1)["next"] is None
    said = chosen(root, tmp_path, SMALL.replace("storage.total", "idle.memory_corrected"), 1)
    assert "Measure it with the idle suite" in said["undecided"]["docker"][0]
    assert said["next"].startswith("ctbench flash")


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("memory_corrected", "memory_corrected"),
        ("cpu_per_message", "cpu_per_unit"),
        ("mem*", "mem*"),
    ],
)
def test_a_limit_on_the_workloads_points_to_the_application(tmp_path, asked, meant):
    hint = f"Did you mean application.{meant}?"
    said = chosen(GATEWAY, tmp_path, f'[[limit]]\nmetric = "workload.{asked}"\nmax = 9', status=1)
    assert hint in said["undecided"]["lxc"][0]
    budget = saved(tmp_path, f'prefer = ["workload.{asked}"]', "budget.toml")
    assert hint in refusal("choose", GATEWAY, "--budget", budget)


def test_an_engine_that_changes_the_stack_does_not_fit_even_in_an_export(tmp_path):
    root = write_stack(tmp_path / "results", "docker", 300)
    write_stack(root, "lxc", 200, ["web logs to the journal, not by the driver json-file"])
    write_stack(root, "nspawn", 100, ["web runs as root: nspawn needs getent in the image"])
    ctbench("export", root, "-o", tmp_path / "exported.csv")
    for path in (root, tmp_path / "exported.csv"):
        said = chosen(path, tmp_path, 'allow = ["failed", "missing"]\n' + SMALL)
        assert (said["fit"], said["best"]) == (["docker", "lxc"], ["lxc"])
        assert "as written: web runs as root" in said["ruled_out"]["nspawn"][0]
    assert "Under lxc, web logs to the journal" in chosen(root, tmp_path, SMALL)["answer"]


def test_the_kept_gateway_does_not_run_as_written_under_flatpak(tmp_path):
    said = chosen(ROOT / "tests/data/containerd/results", tmp_path, SMALL)
    assert "cannot run the application as written" in said["ruled_out"]["flatpak"][0]
    assert "lxc" in said["fit"]


@pytest.mark.parametrize(
    ("asked", "serious"),
    [
        ({"log_driver": "local", "docker_options": (("logging.options", "--log-opt=a=1"),)}, False),
        ({"restart": "on-failure:3"}, False),
        ({"docker_options": (("logging.options", "--log-opt=a=1"), ("dns", "--dns=a"))}, True),
    ],
)
def test_the_engines_own_words_for_a_difference_are_understood(asked, serious):
    service = Service("web", ("true",))._replace(**asked)
    specs = [engine_specs()[name] for name in ("docker", "podman", "lxc", "nspawn", "flatpak")]
    gaps = [gap for spec in specs for gap in spec.gaps(service)]
    assert gaps and any(is_serious(f"web {gap}") for gap in gaps) == serious


def test_with_updates_an_engine_fits_only_once_it_has_made_one(tmp_path):
    root = write_engine(tmp_path / "results", "docker")
    write_engine(root, "lxc", changes=())
    write_stack(root, "kvm", 100)
    said = chosen(root, tmp_path, SMALL + "[device]\nupdates_per_month = 2")
    assert (said["fit"], [*said["undecided"]]) == (["docker"], ["lxc"])
    assert "no way to update" in said["ruled_out"]["kvm"][0]


def test_a_winner_without_an_updater_is_said_to_rely_on_a_script(tmp_path):
    for engine, has_script in (("lxc", True), ("balena", False)):
        said = chosen(write_engine(tmp_path / engine, engine), tmp_path, UPDATED)
        assert (said["best"], "includes that script" in said["answer"]) == ([engine], has_script)


@pytest.mark.parametrize(
    ("engine", "command"),
    [
        ("lxc", "ctbench ship --compose stack.yaml --engine lxc -o DIR"),
        ("docker-lean", "ctbench ship PLAN --engine docker-lean -o DIR"),
        ("incus", None),
    ],
)
def test_the_next_command_ships_a_winner_that_ship_covers(tmp_path, engine, command):
    root = write_stack(tmp_path / "results", engine, 100, plan={"compose": "stack.yaml"})
    assert chosen(root, tmp_path, SMALL)["next"] == command
    if command:
        assert_has_the_options(command)


def test_a_wipe_stands_straight_after_the_recommendation(tmp_path):
    root = write_engine(tmp_path / "results", "docker", cuts=["new", "wiped", "old"])
    budget, page = saved(tmp_path, UPDATED, "budget.toml"), tmp_path / "page.html"
    alarm = "docker needed its store wiped after 1 of 3 power cuts."
    first, second, *_ = screen(root, budget).splitlines()
    assert (first, second) == ("docker is the only engine that fits the budget.", alarm)
    ctbench("report", root, "--budget", budget, "-o", page)
    assert alarm in html.unescape(page.read_text("utf-8").partition("</header>")[0])


@pytest.mark.parametrize(
    ("engine", "limits", "key"),
    [
        ("lxc", 'data_allowance = "5 MiB"', 'means = "any"'),
        ("docker", 'flash = "500 MiB"\nyears = 10', "releases_kept = 1"),
    ],
)
def test_the_way_to_fit_that_is_named_does_make_it_fit(tmp_path, engine, limits, key):
    root = write_engine(tmp_path / "results", engine)
    (way,) = chosen(root, tmp_path, UPDATED + limits, status=1)["ways_to_fit"]
    assert way.startswith(f"{engine} would fit if") and key in way
    assert chosen(root, tmp_path, f"{UPDATED}{limits}\n{key}")["fit"] == [engine]


def test_no_way_is_named_where_none_would_help(tmp_path):
    root = write_engine(tmp_path / "results", "lxc")
    said = chosen(root, tmp_path, UPDATED + 'data_allowance = "0.1 MiB"', status=1)
    assert said["ways_to_fit"] == []


def test_a_variant_that_fits_is_named(tmp_path):
    root = tmp_path / "results"
    sizes = {"docker": 500, "docker-lean": 300, "lxc": 450, "lxc-unprivileged": 350}
    for engine, mib in sizes.items():
        write_stack(root, engine, mib)
    assert chosen(root, tmp_path, SMALL)["ways_to_fit"] == [
        "docker is ruled out with its default settings, but fits as docker-lean."
    ]


def test_a_limit_that_the_baseline_breaks_is_not_blamed_on_the_engines(tmp_path):
    for engine in ("baseline", "docker"):
        root = write_engine(tmp_path / "results", engine)
    for ram, is_said in (("50 MiB", True), ("100 MiB", False)):
        answer = chosen(root, tmp_path, f'[device]\nram = "{ram}"', status=1)["answer"]
        assert ("Even baseline, with no engine, is beyond the limit on RAM" in answer) == is_said


def test_the_warnings_are_counted_and_the_details_give_them(tmp_path):
    root = synthetic.write_results(tmp_path / "results", ("baseline", "lxc"), leaks={"lxc": 2})
    warnings = ctbench("choose", root, "--details").stderr
    assert "grows by" in warnings
    assert f"adds every figure and {warnings.count('Warning:')} warnings." in screen(root)


@pytest.mark.parametrize("value", [-0.0, -0.004, 0.004])
def test_what_rounds_to_zero_has_no_sign(value):
    assert display.number(value, 2, signed=True) == display.number(value, 2) == "0.00"
    assert display.percent(value) == "0.0 %"


def test_a_narrow_terminal_loses_no_question_and_no_figure(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    text = screen(KEPT[2], EXAMPLE, status=1)
    assert all(part in text for part in ("12293 ✕", "max 47.7", "0.254 ✓", "8/20"))
    assert max(map(len, text.splitlines()[:-1])) <= 50
