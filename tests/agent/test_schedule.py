import pytest

from ctbench.agent.lifecycle.archive import PastRun
from ctbench.agent.lifecycle.schedule import next_step

IDENTITY = {"payload": "p", "plan": "a", "kernel": "k", "board": "b"}
RUNS = {
    "S": ("setup", "done"),
    "s": ("setup", "failed"),
    "M": ("measure", "done"),
    "m": ("measure", "failed"),
    "!": ("measure", None),
    "?": ("setup", None),
    "d": ("measure", "failed", {"dead-container"}),
    "R": ("setup", "done", {"damaged-store"}),
    "A": ("cut", "done"),
    "a": ("cut", "failed"),
    "J": ("cut", "done", set(), True),
}


def turn(history, boots=2, stored=True, cuts=0, **changed):
    runs = [
        PastRun({"identity": IDENTITY, "role": RUNS[letter][0], "counter": n}, *RUNS[letter][1:])
        for n, letter in enumerate(history)
    ]
    return next_step(runs, IDENTITY | changed, stored, boots, retries=2, cuts=cuts)


@pytest.mark.parametrize(
    ("history", "action"),
    [
        ("", "setup"),
        ("s", "setup"),
        ("sS", "measure"),
        ("SM", "measure"),
        ("Sm", "measure"),
        ("SMM", "done"),
        ("SmM", "failed"),
        ("S!", "setup"),
        ("S!S!S", "measure"),
        ("S!S!S!", "failed"),
        ("???", "failed"),
        ("S!S!SM!S!S", "measure"),
        ("S!S!SM!S!SM", "done"),
        ("SMd", "setup"),
        ("SMdS", "failed"),
        ("SMdR", "measure"),
        ("SMd?R", "measure"),
        ("SMdRM", "done"),
        ("SdRdRdR", "failed"),
    ],
)
def test_what_follows_each_history(history, action):
    assert turn(history).action == action


def test_more_boots_extend_a_finished_plan():
    assert turn("SMM", boots=3).progress == {
        "stage": "boot 3/3",
        "phase": "measure",
        "done": 2,
        "total": 3,
    }


def test_round_zero_asks_for_the_setup_alone():
    assert (turn("", boots=0).action, turn("S", boots=0).is_complete) == ("setup", True)


@pytest.mark.parametrize("part", IDENTITY)
def test_another_plan_payload_kernel_or_board_starts_anew(part):
    assert turn("SMM", **{part: "other"}).action == "setup"


def test_results_on_the_card_do_not_vouch_for_a_fresh_root():
    assert turn("SM", stored=False).action == "setup"


@pytest.mark.parametrize(
    ("history", "action"),
    [
        ("SM", "measure"),
        ("SMM", "cut"),
        ("SMMAJ", "cut"),
        ("SMMAJJ", "done"),
        ("SMMaaa", "cut"),
        ("SMMaaaa", "failed"),
        ("SMMaaAJaa", "cut"),
        ("SMm", "failed"),
    ],
)
def test_power_cuts_follow_the_last_good_boot_and_cannot_loop(history, action):
    assert turn(history, cuts=2, stored="A" not in history).action == action


def test_more_boots_after_the_cuts_refill_the_store_first():
    assert turn("SMMAJJ", boots=3, cuts=2, stored=False).action == "setup"
