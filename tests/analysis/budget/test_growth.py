"""What [device] says of growth. The values come from the agent's own fit, of made-up series."""

import json
import math
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.commands import records_in, saved
from support.synthetic import measurement, write_run

from ctbench.agent.ageing import by_reboots, figures
from ctbench.agent.ageing.history import History
from ctbench.agent.windows import rise
from ctbench.agent.windows.sampler import SystemSample
from ctbench.agent.windows.spans import FLASH_USED, Span
from ctbench.cli import main
from ctbench.formats.measuring import phases
from ctbench.formats.suites import soak, storage

TESTS = Path(__file__).parents[2]
DEVICE = {"ram": "512 MiB", "flash": "4 GB", "years": 10}


def window(memory_mib_a_second=0.0, flash_mib_a_second=0.0):
    rng, seconds = random.Random(1), range(41)
    used = (1024 * (100 + memory_mib_a_second * at + rng.gauss(0, 0.2)) for at in seconds)
    samples = [SystemSample(at, 0, round(kib), 0) for at, kib in zip(seconds, used, strict=True)]
    flash = [300 + flash_mib_a_second * at for at in seconds[1:]]
    return rise.of(Span(None, None, samples, {FLASH_USED: flash}, set()), "application")


def history(memory=(), flash=(), events=0):
    """Each owner is a function of the hours, or of the events."""
    made = History()
    for number in range(25 if events else 64):
        seconds = 10 * number if events else 6 * 3600 * number / 63
        at = events * min(number, 23) // 24 if events else seconds / 3600
        made.events += [at] if events else []
        owners = (
            dict.fromkeys(("daemon", "kernel"), lambda _: 30) | dict(memory),
            {"engine": lambda _: 9} | dict(flash),
        )
        held = [{owner: level(at) for owner, level in one.items()} for one in owners]
        made.add(seconds, dict(zip(("memory", "storage"), held, strict=True)))
    return made


def soaked(memory=(), flash=(), caps=(), **by_event):
    timed = history(memory, flash)
    values = soak.LASTED.of(6) | figures.of(soak.RAM, timed, by_event, {}, 2880)
    return values | figures.of(soak.FLASH, timed, by_event, dict(caps), 2880)


def results(folder, rises=None, soak_values=None):
    for boot, noise in enumerate((0, 0.1, -0.05)):
        values = phases.WITH_CODE.at(phase="application").of(112 + noise) | (rises or window())
        stored = storage.TOTAL.of(400) | storage.PAYLOAD.of(0)
        records = [measurement("application", 1, values), measurement("storage", 1, stored)]
        records += [measurement("soak", 1, soak_values)] if soak_values else []
        write_run(folder / "results", "docker", boot, records)
    return folder / "results"


def run(command, path, folder, device, *more):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in device.items())
    budget = saved(folder, f"[device]\n{table}", "budget.toml")
    return CliRunner().invoke(main, [command, str(path), f"--budget={budget}", *more])


def judged(path, folder, **more):
    """The statuses of RAM and flash, and the first screen."""
    device = {key: value for key, value in (DEVICE | more).items() if value}
    found = json.loads(run("choose", path, folder, device, "--format=json").stdout)
    own = found["device"]["engines"]["docker"]
    screen = " ".join(run("check", path, folder, device).stdout.split())
    return (own["ram"]["status"], own["flash"]["status"]), screen


def test_level_windows_hold(tmp_path):
    assert judged(results(tmp_path), tmp_path)[0] == ("holds", "holds")


def test_18_mib_leaked_in_each_40_s_window_do_not_hold(tmp_path):
    rises = window(memory_mib_a_second=18 / 40)
    assert rises["application.memory_rise"]["value"] == pytest.approx(18 / 40 * 86_400, rel=0.05)
    statuses, screen = judged(results(tmp_path, rises), tmp_path)
    assert statuses == ("missing", "holds")
    assert "memory rose all through the window" in screen and "the soak suite" in screen


def test_21_gb_a_day_do_not_hold_on_a_4_gb_card(tmp_path):
    rises = window(flash_mib_a_second=21e9 / 2**20 / 86_400)
    statuses, screen = judged(results(tmp_path, rises), tmp_path)
    assert statuses == ("holds", "missing")
    assert "the flash in use rose all through the window, at 20027 MiB a day" in screen


def test_a_rise_that_the_flash_has_room_for_holds(tmp_path):
    path = results(tmp_path, window(flash_mib_a_second=0.001))
    assert judged(path, tmp_path, flash="64 GB", years=1)[0] == ("holds", "holds")


def test_a_leak_says_when_ram_runs_out_and_how_far_that_reaches(tmp_path):
    path = results(tmp_path, soak_values=soaked({"helpers": lambda hours: 5 + hours / 2}))
    statuses, screen = judged(path, tmp_path)
    assert statuses == ("broken", "holds")
    assert (
        "memory runs out after about 33 days, from the shims and helpers (12.0 MiB a day); "
        "that is 130 times as long as the soak of 6 hours; try another version"
    ) in screen
    assert judged(path, tmp_path, uptime_days=30)[0] == ("holds", "holds")
    statuses, screen = judged(path, tmp_path, years=None)
    assert statuses == ("missing", "holds") and "give years" in screen


def test_a_log_fills_the_flash_unless_it_is_rotated(tmp_path):
    log, rises = {"log.broker": lambda hours: hours}, window(flash_mib_a_second=0.001)
    statuses, screen = judged(results(tmp_path / "a", rises, soaked(flash=log)), tmp_path)
    assert statuses == ("holds", "broken")
    assert "the flash is full after about 5 months, from the log of broker" in screen
    assert "max-size" in screen
    # The soak never saw it rotate, and its cap counts in full.
    for cap, status in ((30, "holds"), (4000, "broken")):
        rotated = soaked(flash=log, caps={"log.broker": cap})
        assert rotated["soak.storage_per_day"]["value"] == 0
        assert judged(results(tmp_path / str(cap), rises, rotated), tmp_path)[0][1] == status


def test_a_full_cache_counts_once_and_a_filling_one_gets_no_rate(tmp_path):
    full = soaked({"service.db": lambda hours: 200 * min(1, hours)})
    assert judged(results(tmp_path / "a", None, full), tmp_path)[0][0] == "holds"
    assert judged(tmp_path / "a/results", tmp_path, ram="256 MiB")[0][0] == "broken"
    filling = soaked({"service.db": lambda hours: 50 * (1 - math.exp(-hours / 4))})
    assert "value" not in filling["soak.memory_per_day"]
    statuses, screen = judged(results(tmp_path / "b", None, filling), tmp_path)
    assert statuses[0] == "inconclusive"
    assert "make the soak longer" in screen and "runs out" not in screen


def test_a_service_with_a_limit_is_killed_before_ram_runs_out(tmp_path):
    values = soaked({"service.web": lambda hours: hours}) | soak.ROOM.at(service="web").of(48)
    path = results(tmp_path, None, values)
    statuses, screen = judged(path, tmp_path)
    assert statuses[0] == "holds" and "runs out" not in screen
    assert "reaches its own memory limit after about 2 days" in screen


def test_a_fit_says_what_the_soak_could_not_have_seen(tmp_path):
    statuses, screen = judged(results(tmp_path, None, soaked()), tmp_path)
    assert statuses == ("holds", "holds")
    assert "soak of 6 hours would have missed less than 1.89 MiB a day in RAM" in screen


def test_growth_for_each_health_check_is_multiplied_by_their_rate():
    checks = history({"kernel": lambda count: 30 + count / 1024}, events=2000)
    values = soaked(health_check=checks)
    assert values["soak.memory_per_health_check"]["value"] == pytest.approx(1024, rel=0.01)
    assert values["soak.memory_per_day.kernel"]["value"] == pytest.approx(2880 / 1024, rel=0.01)


def test_checks_in_haste_do_not_overrule_hours_that_were_level():
    checks = history({"kernel": lambda count: 30 + count / 50}, events=2000)
    assert soaked(health_check=checks)["soak.memory_per_day"]["value"] == 0


def test_a_daemons_heap_that_widens_under_a_burst_gets_no_rate():
    restarts = history({"daemon": lambda count: 50 + count / 3}, events=24)
    assert "missing" in soaked(restart=restarts)["soak.memory_per_restart"]


def test_what_goes_again_after_the_events_is_no_leak():
    checks = history({"kernel": lambda count: 30 + count / 1024}, events=2000)
    checks.held["memory"]["kernel"][-1] = 30.3
    assert soaked(health_check=checks)["soak.memory_per_day"]["value"] == 0


def test_what_time_adds_meanwhile_is_not_put_on_the_events():
    # A sample follows every 100 lines and ten seconds, in which the daemon leaks 0.1 MiB anyway.
    lines = history({"daemon": lambda count: count / 1000}, events=2400)
    values = soaked({"daemon": lambda hours: 36 * hours}, log_line=lines)
    assert values["soak.memory_per_log_line"]["value"] == 0


def test_growth_for_each_restart_is_multiplied_by_the_budgets_rate(tmp_path):
    restarts = history({"daemon": lambda count: count / 10}, {"engine": lambda n: 2 * n}, events=24)
    path = results(tmp_path, None, soaked(restart=restarts))
    statuses, screen = judged(path, tmp_path)
    assert statuses == ("holds", "broken") and "from restarts (2.00 MiB a day)" in screen
    assert judged(path, tmp_path, restarts_per_day=4)[0][0] == "broken"
    assert judged(path, tmp_path, log_lines_per_day=1000)[0][0] == "missing"


def test_reboots_stand_for_the_starts_where_they_were_made(tmp_path):
    restarts = history(flash={"engine": lambda n: 2 * n}, events=24)
    noted = by_reboots.Reboots(samples=[(40, {"engine": 9 + 3 * n}) for n in range(24)])
    values = soaked(restart=restarts, reboot=noted.history())
    assert "soak.memory_per_reboot" not in values
    statuses, screen = judged(results(tmp_path, None, values), tmp_path)
    assert statuses == ("holds", "broken") and "from reboots (3.00 MiB a day)" in screen


def test_a_reboot_that_failed_keeps_the_flash_from_holding(tmp_path):
    failed = soak.FLASH.per_event.at(event="reboot").lacking("one of the reboots ended early")
    statuses, screen = judged(results(tmp_path, None, soaked() | failed), tmp_path)
    assert statuses == ("holds", "missing") and "one of the reboots ended early" in screen


def test_growth_for_each_update_is_multiplied_by_the_budgets_rate(tmp_path):
    updates = history(flash={"engine": lambda n: 30 * n}, events=24)
    path = results(tmp_path, None, soaked(update=updates))
    assert judged(path, tmp_path)[0] == ("holds", "holds")
    statuses, screen = judged(path, tmp_path, updates_per_month=2)
    assert statuses[1] == "broken" and "from updates (1.97 MiB a day)" in screen


def test_the_kept_soak_reads_its_known_leaks_and_nothing_else(tmp_path):
    found = run("choose", TESTS / "data/soak/results/leaks", tmp_path, DEVICE, "--format=json")
    ram, flash = json.loads(found.stdout)["device"]["engines"]["docker"].values()
    assert ram["status"] == flash["status"] == "broken"
    assert ram["growth"]["sources"] == pytest.approx({"the service leaker": 24}, rel=0.1)
    # Docker wraps each line of 100 bytes in 70 more.
    known = {"the volumes of recorder": 24, "the log of talker": 170 * 60 * 1440 / 2**20}
    assert flash["growth"]["sources"] == pytest.approx(known, rel=0.1)


def test_the_kept_variant_with_rotation_holds_for_ten_years(tmp_path):
    device = {"flash": "4 GB", "years": 10}
    result = run("check", TESTS / "data/soak/results/logs", tmp_path, device)
    assert result.exit_code == 0, result.output


def test_the_fit_tells_the_kept_soaks_series_apart():
    (file,) = TESTS.glob("data/soak/results/leaks/docker/0002-*/records.jsonl")
    records = map(json.loads, file.read_text().splitlines())
    hours = next(one for one in records if one.get("suite") == "soak")["raw"]["ageing"]["time"]
    timed = History()
    timed.days, timed.held = [seconds / 86_400 for seconds in hours["seconds"]], hours
    trends = timed.by_day("memory") | timed.by_day("storage")
    # The rotated log is level by its shape too, with no help from its cap.
    rising = {owner: one.shape for owner, one in trends.items() if one.shape != "level"}
    assert rising == dict.fromkeys(("service.leaker", "volumes.recorder", "log.talker"), "steady")


def test_the_fit_finds_no_leak_in_twenty_kept_soaks_that_have_none():
    soaks = [one for one in records_in(TESTS / "data/soak/results/level") if "raw" in one]
    shapes = []
    for hours in (one["raw"]["ageing"]["time"] for one in soaks if one["suite"] == "soak"):
        timed = History()
        timed.days, timed.held = [seconds / 86_400 for seconds in hours["seconds"]], hours
        trends = (*timed.by_day("memory").values(), *timed.by_day("storage").values())
        shapes.append({one.shape for one in trends})
    assert shapes == [{"level"}] * 20


def test_results_without_slopes_are_not_said_to_have_been_checked(tmp_path):
    path = TESTS / "data/containerd/results"
    for more in (["--details"], ["--format=json"]):
        said = run("choose", path, tmp_path, DEVICE, *more).stdout
        assert "docker" in said and "growth" not in said.lower()
