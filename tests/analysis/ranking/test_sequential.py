"""When rounds stop. benchmarks/adaptive_rounds.py has the error rates."""

import random
from functools import partial

from support.simulated_rounds import CASES, Boots, Case, adaptive, fixed, trials

from ctbench.analysis.ranking import sequential


def test_engines_that_are_far_apart_take_under_half_the_boots():
    score = trials("far apart", adaptive, 5)
    assert (score.wrong, score.right) == (0, 1)
    assert score.boots < trials("far apart", fixed(sequential.MOST_BOOTS), 1).boots / 2


def test_a_look_asks_for_more_than_choose_does():
    made_up, boots = Boots(Case([(104, 104), (108, 101)]), random.Random(1)), 3
    judge = partial(made_up.choice, dict.fromkeys(made_up.truth, boots))
    widths = [
        choice.outcomes[0].interval.high - choice.outcomes[0].interval.low
        for choice in (judge(), sequential.look(judge), judge())
    ]
    assert widths[1] > 2 * widths[0] and widths[2] == widths[0]


def test_who_is_dropped_early_is_still_out_in_the_final_answer():
    rng = random.Random(2)
    for name in ("far apart, noisy", "two are close", "no order of preference"):
        made_up = Boots(CASES[name], rng)
        boots = adaptive(made_up)
        choice = made_up.choice(boots)
        assert boots["e5"] <= 4
        assert (choice.engines["e5"].status, choice.rivals) == ("ruled out", [])
