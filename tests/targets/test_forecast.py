import pytest

from ctbench.agent.lifecycle.schedule import cut_progress
from ctbench.agent.selector.ledger import Slot
from ctbench.formats import planning
from ctbench.targets.forecast import Forecast

PLAN = planning.load("smoke")  # Two boots.
SETUP_S, BOOT_S, _ = planning.boot_seconds(PLAN).values()
ENGINE_S = planning.estimate(PLAN).seconds
SETUP = {"stage": "", "phase": "setup", "done": 0, "total": 1}


def boot(done):
    return {"stage": "", "phase": "measure", "done": done, "total": 2}


def after(*events, plan=PLAN, names="a"):
    forecast = Forecast(plan, dict.fromkeys(names, 1), jobs=1)
    for now, progress in ((0, None), *events):
        forecast.update("a", progress, now)
    return forecast


def test_it_starts_from_the_plan_and_shares_the_targets_among_the_jobs():
    assert Forecast(PLAN, dict.fromkeys("abc", 1), jobs=2).seconds_left(0) == 2 * ENGINE_S


def test_a_targets_own_boots_tell_best_and_a_late_one_shortens_no_other():
    assert after((9, SETUP), (50, boot(0)), (80, boot(1))).seconds_left(85) == 25
    assert after((9, SETUP)).seconds_left(5000) == 2 * BOOT_S


def test_one_slow_boot_stretches_the_others_only_in_part():
    now = 3 * SETUP_S
    assert 2 * BOOT_S < after((9, SETUP), (now, boot(0))).seconds_left(now) < 4 * BOOT_S


def test_a_finished_target_tells_of_those_that_wait():
    forecast = after((SETUP_S, boot(0)), (SETUP_S + BOOT_S, boot(1)), names="ab")
    forecast.finish("a", 3 * ENGINE_S)
    assert forecast.seconds_left(3 * ENGINE_S) > ENGINE_S


def test_nothing_is_learnt_from_boots_that_an_earlier_command_made():
    assert after((10, boot(1))).seconds_left(10) == BOOT_S


def test_with_no_events_it_counts_down_from_the_plan():
    assert after().seconds_left(SETUP_S + 40) == 2 * BOOT_S - 40


def test_a_card_with_several_engines_counts_every_turn():
    first, last = Slot("lxc", 0, 1).progress(2, 3), Slot("lxc", 2, 3).progress(2, 3)
    assert after((0, first)).seconds_left(0) == 3 * ENGINE_S
    assert after((0, last)).seconds_left(0) == BOOT_S


def test_it_learns_the_pace_of_power_cuts(tmp_path):
    (tmp_path / "plan.toml").write_text("[update]\ncuts = 20\n")
    plan = planning.load(str(tmp_path / "plan.toml"))
    forecast = after((1000, cut_progress(0, 20)), (1100, cut_progress(1, 20)), plan=plan)
    assert forecast.seconds_left(1130) == pytest.approx(19 * 100 - 30)
