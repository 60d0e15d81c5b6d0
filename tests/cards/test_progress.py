import pytest

from ctbench.hostutil.progress import ProgressLog


@pytest.mark.parametrize(
    ("seconds", "outlook"),
    [(5, "about 1 min left"), (3700, "about 1 h 2 min left"), (0, "past the estimate")],
)
def test_a_line_says_how_long_is_left_or_that_the_estimate_has_run_out(capsys, seconds, outlook):
    with ProgressLog() as progress_log:
        progress_log.expect(seconds)
        progress_log.say("booting")
    assert capsys.readouterr().err.endswith(f", {outlook}] booting\n")


def shown(capsys):
    with ProgressLog() as progress_log:
        progress_log.bar("lxc", "[boot 1/3] saved record 2", 1, 4)
        progress_log.note("round 1: lxc")
        progress_log.tick()
    return capsys.readouterr().err


def test_a_terminal_gets_bars_and_a_log_gets_plain_lines(capsys, monkeypatch):
    assert shown(capsys).partition("] ")[2] == "round 1: lxc\n"
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    screen = shown(capsys)
    assert all(part in screen for part in ("━━━", "1/4 boots", "[boot 1/3] saved", "round 1"))
