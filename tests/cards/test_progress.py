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
