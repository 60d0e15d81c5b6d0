"""Deadlines and progress. A Python process that prints a console stands in for QEMU."""

import os
import signal
import sys
import time

import pytest

from ctbench.agent.lifecycle.status import Status
from ctbench.targets import logs
from ctbench.targets.protocol import Ending, Timeouts
from ctbench.targets.qemu.guest import Guest

STAYS_ON = "import time; time.sleep(600)"


def watch(folder, console, then, **timeouts):
    script = f"import os; os.write(1, {console!r}); {then}"
    guest = Guest("lxc", folder / "card", [sys.executable, "-c", script], folder / "log")
    said = []
    with guest.run(Timeouts(**timeouts)) as running:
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
    assert (outcome, said) == (
        Ending("failed", "[setup] \ufffd"),
        ["[setup] \ufffd", "finished: failed"],
    )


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


def test_the_first_failure_is_the_cause_and_events_are_not_shown(tmp_path, capsys):
    status = Status(tmp_path, "lxc", use_led=False)
    status.running({"stage": "setup", "phase": "setup", "done": 0, "total": 1})
    status.warn("miscalibrated: memory")
    status.failed("hung: no answer")
    status.failed("other")
    status.finished(False, "see summary.txt")
    torn = b'ctbench-progress {"stage": "se[ 9.1] a message of the kernel\n'
    outcome, said = watch(tmp_path, torn + capsys.readouterr().out.encode(), "pass")
    assert outcome == Ending("failed", "hung: no answer")
    assert said == [
        "[setup] miscalibrated: memory",
        "[setup] failed: hung: no answer",
        "[setup] failed: other",
        "see summary.txt",
        "finished: failed",
    ]


def test_an_agent_that_prints_no_events_gives_its_closing_message_as_the_cause(tmp_path):
    lines = (b"[setup] failed: hung", b"the self-test failed. hung", b"finished: failed")
    console = b"".join(b"ctbench: %s\n" % line for line in lines)
    assert watch(tmp_path, console, "pass")[0] == Ending("failed", "the self-test failed. hung")


def test_a_guest_that_is_kept_from_running_loses_no_timeouts(tmp_path):
    guest = Guest("lxc", tmp_path / "card", ["sleep", "600"], tmp_path / "log")
    with guest.run(Timeouts(first_line=0.5)) as running:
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
    assert logs.tail(tmp_path / "log").endswith("  | ctbench: finished: done\n  | booting")
