from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ctbench.agent.selector.ledger import Ledger, order

ENGINES = ["baseline", "docker", "balena", "lxc", "flatpak"]
OUTCOMES = {
    "done": {"state": "done", "complete": True},
    "again": {"state": "reboot", "complete": False},
    "lost": {"state": "lost", "complete": False},
}


def play(file, answer, rounds=3, retries=2, key="plan"):
    """Boots until the schedule ends, reading the file anew each time as the selector does."""
    turns = []
    while slot := (ledger := Ledger(file, key)).next_slot(ENGINES, 7, rounds, retries):
        turns.append((slot.round, slot.engine, said := answer(slot)))
        ledger.begin(slot, "attempt")
        ledger.close(OUTCOMES[said])
    return turns


def test_every_round_has_each_engine_once_in_an_order_of_its_own(tmp_path):
    turns = play(tmp_path / "ledger", lambda _: "done")
    rounds = [tuple(engine for r, engine, _ in turns if r == number) for number in range(4)]
    assert [r for r, _, _ in turns] == sorted(r for r, _, _ in turns)
    assert all(sorted(one) == sorted(ENGINES) for one in rounds)
    assert len(set(rounds)) > 1


def test_no_engine_is_favoured_by_the_shuffle():
    firsts = Counter(order(ENGINES, seed, 1)[0] for seed in range(2000))
    assert all(340 < firsts[engine] < 460 for engine in ENGINES)


def test_a_root_that_never_answers_is_tried_and_then_skipped(tmp_path):
    turns = play(tmp_path / "ledger", lambda slot: "lost" if slot.engine == "lxc" else "done")
    assert Counter(engine for _, engine, _ in turns) == dict.fromkeys(ENGINES, 4) | {"lxc": 3}

    revived = play(tmp_path / "ledger", lambda _: "done", retries=3)
    assert revived == [(number, "lxc", "done") for number in range(4)]


def test_more_rounds_extend_a_schedule_and_another_plan_starts_anew(tmp_path):
    play(tmp_path / "ledger", lambda _: "done", rounds=1)
    assert {r for r, _, _ in play(tmp_path / "ledger", lambda _: "done", rounds=2)} == {2}
    assert len(play(tmp_path / "ledger", lambda _: "done", rounds=1, key="edited")) == 10


@given(st.lists(st.sampled_from(["done", "again", "lost"]), max_size=12), st.binary(max_size=30))
def test_lost_boots_and_a_torn_line_leave_the_rounds_balanced(tmp_path_factory, answers, torn):
    file, scripted = tmp_path_factory.mktemp("ledger") / "ledger", iter(answers)
    file.write_bytes(torn)
    turns = play(file, lambda _: next(scripted, "done"), rounds=1, retries=12)
    done = [(number, engine) for number, engine, said in turns if said == "done"]
    assert done == [(number, engine) for number in (0, 1) for engine in order(ENGINES, 7, number)]
