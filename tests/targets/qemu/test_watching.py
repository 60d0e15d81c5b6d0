"""Deadlines and estimates. A Python process that prints a console stands in for QEMU."""

import os
import signal
import sys
import time

import pytest

from ctbench.targets import Ending
from ctbench.targets.forecast import Forecast
from ctbench.targets.qemu.guest import Guest, Timeouts, log_end, started

STAYS_ON = "import time; time.sleep(600)"


def watch(folder, console, then, **timeouts):
    script = f"import os; os.write(1, {console!r}); {then}"
    guest = Guest("lxc", folder / "card", [sys.executable, "-c", script], folder / "log")
    said = []
    with started(guest, Timeouts(**timeouts)) as running:
        while not running.outcome:
            said += running.poll()
            time.sleep(0.01)
    assert running.process.poll() is not None
    return running.outcome, said


def test_a_board_that_stays_on_after_a_failure_is_ended(tmp_path):
    console = (
        b"\x1b[0m[ 9.1] ctbench-agent[7]: ctbench: [setup] \xff\r\nctbench: finished: failed\n"
    )
    outcome, said = watch(tmp_path, console, STAYS_ON, power_off=0)
    assert (outcome, said) == (Ending("failed"), ["[setup] \ufffd", "finished: failed"])


@pytest.mark.parametrize(
    ("console", "then", "timeouts", "cause"),
    [
        (b"booting\n", STAYS_ON, {"first_line": 0}, "did not start within"),
        (b"ctbench: hello\n", STAYS_ON, {"next_line": 0}, "said nothing more"),
        (b"ctbench: hello\n" + b"Kernel panic - not syncing\n" * 10, STAYS_ON, {}, "panicked"),
        (b"no such option\n", "exit(3)", {}, "status 3"),
    ],
)
def test_a_guest_that_never_finishes(tmp_path, console, then, timeouts, cause):
    outcome, _ = watch(tmp_path, console, then, **timeouts)
    assert (outcome.status, cause in outcome.cause) == ("broken", True)


def test_the_first_failure_is_the_cause(tmp_path):
    lines = (b"[setup] failed: hung: no answer", b"[setup] failed: other", b"finished: failed")
    console = b"".join(b"ctbench: %s\n" % line for line in lines)
    assert watch(tmp_path, console, "pass")[0] == Ending("failed", "hung: no answer")


def test_a_guest_that_is_kept_from_running_loses_no_timeouts(tmp_path):
    guest = Guest("lxc", tmp_path / "card", ["sleep", "600"], tmp_path / "log")
    with started(guest, Timeouts(first_line=0.5)) as running:
        running.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, running.process.pid, os.WSTOPPED)
        time.sleep(0.7)
        running.poll()
        assert running.outcome is None
        running.process.send_signal(signal.SIGCONT)
        while not running.outcome:
            time.sleep(0.05)
            running.poll()
    assert "did not start" in running.outcome.cause


def test_one_panic_in_a_running_plan_is_left_to_the_card(tmp_path):
    console = b"ctbench: hello\nKernel panic - not syncing\n"
    then = "import time; time.sleep(0.2); print('ctbench: finished: done')"
    assert watch(tmp_path, console, then)[0] == Ending("done")


def test_an_earlier_last_line_in_the_log_does_not_count(tmp_path):
    (tmp_path / "log").write_bytes(b"ctbench: finished: done\n")
    assert watch(tmp_path, b"\x1b[2Jbooting\n", "pass")[0].status == "broken"
    assert log_end(tmp_path / "log").endswith("  | ctbench: finished: done\n  | booting")


def test_the_estimate_learns_from_the_boots_so_far():
    forecast = Forecast(["a", "b", "c"], jobs=2, boots=2, plan_seconds=200)
    assert forecast.seconds_left(0) == 2 * (90 + 200)
    forecast.start("a", 0)
    assert forecast.seconds_left(300) == 200 + (300 + 200)
    forecast.hear("a", "[boot 1/2] idle", 10)
    forecast.hear("a", "[boot 1/2] workload", 20)
    forecast.hear("a", "[boot 2/2] idle", 40)
    # Set-up took 10 s and a boot 30 s: `a` has 25 s left, and `c` follows it.
    assert forecast.seconds_left(45) == 25 + 70
    forecast.finish("a")
    assert forecast.seconds_left(45) == 70


def test_a_slow_set_up_stretches_the_guess_of_a_boot_and_the_estimate_then_falls():
    forecast = Forecast(["a"], jobs=1, boots=2, plan_seconds=200)
    forecast.start("a", 0)
    forecast.hear("a", "[boot 1/2] idle", 270)
    assert [forecast.seconds_left(now) for now in (270, 370, 470)] == [600, 500, 400]


def test_the_estimate_learns_the_pace_of_power_cuts():
    forecast = Forecast(["docker"], jobs=1, boots=1, plan_seconds=60)
    forecast.start("docker", 0)
    forecast.hear("docker", "[power cuts, 0/20 judged] cut 1: 6.179 s into the update", 1000)
    forecast.hear("docker", "[power cuts, 0/20 judged] after cut 1, the new release runs", 1070)
    forecast.hear("docker", "[power cuts, 0/20 judged] cut 2: 23.198 s after the update", 1100)
    assert forecast.seconds_left(1130) == 19 * 100 - 30
