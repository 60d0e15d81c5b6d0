"""No command's failure passes unseen."""

import pytest

from ctbench.agent import failures
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed

FAILS = ("sh", "-c", "echo it is busy >&2; exit 3")


def test_a_failure_is_excused_only_where_the_work_is_done():
    Commands(30).ensure(*FAILS, done=lambda: True)
    with pytest.raises(StepFailed, match="status 3: it is busy"):
        Commands(30).ensure(*FAILS, done=lambda: False)


def test_where_nobody_can_tell_it_is_not_done():
    with pytest.raises(StepFailed, match="it is busy"):
        Commands(30).ensure(*FAILS, done=lambda: Commands(30).run("false") == "")


def test_a_missing_program_is_never_excused():
    with pytest.raises(StepFailed, match="missing-program"):
        Commands(30).ensure("no-such-program", done=lambda: True)


def test_cleaning_up_does_not_hide_the_first_failure():
    with pytest.raises(StepFailed, match="the first") as failed:
        try:
            raise StepFailed("dead-container", "the first")
        finally:
            Commands(30).ensure(*FAILS, done=lambda: False)
    assert "it is busy" in failures.quote(failed.value)["detail"]
