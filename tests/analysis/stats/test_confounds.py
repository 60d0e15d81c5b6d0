import random
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import compared, ctbench, saved, table

from ctbench.analysis.load.sources import load
from ctbench.analysis.model.evidence import Metric, Sample
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats.comparison import compare
from ctbench.analysis.stats.no_verdict import why_no_verdict
from ctbench.analysis.stats.summary import summarise

SIMULATION = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/false_verdicts.py"))
UNNAMED = "".format
EARLY, LATE = (100.2, 100.9, 102.3, 102.9, 104.0), (105.1, 105.8, 107.2, 108.1, 108.8)


def side(values, card="", name=str):
    samples = [Sample(name(boot), 1, value) for boot, value in enumerate(values)]
    return replace(summarise("", samples), card=card)


def judged(a, b, better="lower"):
    found = compare(Metric("m", "ms", better), a, b)
    return found.no_verdict or found.verdict


@pytest.mark.parametrize(
    ("case", "boots"),
    [
        ("drift of 1 σ a boot", (3, 3)),
        ("drift of 1 σ a boot", (5, 5)),
        ("exponential against steady", (5, 5)),
        ("rounded to 3 σ, mean halfway", (2, 2)),
        ("rounded to 3 σ, mean halfway", (3, 10)),
    ],
)
def test_alike_engines_seldom_get_a_verdict(case, boots):
    intervals, verdicts = SIMULATION["rates"](SIMULATION["PROMISED"][case], boots, 800)
    assert verdicts <= SIMULATION["TARGET"] < intervals


@pytest.mark.parametrize("case", ["10 σ, one after the other", "50 σ, against a drift of 1 σ"])
def test_a_large_difference_keeps_its_verdict(case):
    assert SIMULATION["rates"](SIMULATION["POWER"][case], (3, 3), 200)[1] > 0.95


@pytest.mark.parametrize("boots", [3, 5])
@pytest.mark.parametrize("case", ["drift of 0.3 σ a boot", "drift of 1 σ a boot"])
def test_the_last_of_eight_alike_engines_seldom_gets_a_verdict(case, boots):
    draw, _ = SIMULATION["EIGHT_PROMISED"][case]
    intervals, verdicts = SIMULATION["rates_among_eight"]((draw, SIMULATION["LAST"]), boots, 200)
    assert verdicts <= SIMULATION["TARGET"] and intervals > 0.9


@pytest.mark.parametrize("others", ["like the baseline", "far from both", "within 1 σ of it"])
def test_a_large_difference_keeps_its_verdict_among_eight(others):
    case = SIMULATION["EIGHT_POWER"][f"10 σ, the others {others}"]
    assert SIMULATION["rates_among_eight"](case, 3, 200)[1] > 0.85


def test_a_table_of_four_engines_is_judged_with_all_of_them(tmp_path):
    noise, engines = random.Random(1), ("native", "a", "b", "c")
    rows = [
        f"{engine},m{trial},{100 + 5 * noise.gauss(3 * place + boot, 1):.3f},{boot}\n"
        for trial in range(100)
        for place, engine in enumerate(engines)
        for boot in range(3)
    ]
    entries = compared(saved(tmp_path, "engine,metric,value,boot\n" + "".join(rows)))[0]
    false = Counter(e for (e, _), one in entries.items() if one["verdict"] in ("better", "worse"))
    assert max(false.values(), default=0) <= 7


def test_check_allows_for_the_same_drift_as_compare(tmp_path):
    noise = (0.3, -0.4, 0.2)
    rows = [
        f"{engine},m,{100 - 0.3 * (3 * place + boot) + noise[boot] + place / 97},ms,{boot}\n"
        for place, engine in enumerate(("native", *"abcdefg"))
        for boot in range(3)
    ]
    path = saved(tmp_path, "engine,metric,value,unit,boot\n" + "".join(rows))
    assert compared(path)[0]["g", "m"]["no_verdict"] == "may be drift"
    limit = 'engines = ["g"]\n[[limit]]\nmetric = "m"\nmax_overhead = "0 ms"'
    budget = saved(tmp_path, limit, "b.toml")
    assert "may be drift" in ctbench("check", path, "--budget", budget, status=1).stdout


@pytest.mark.parametrize("theirs", [EARLY, EARLY[:2] + EARLY + EARLY])
def test_a_counted_clock_does_not_drift(theirs):
    sides = [replace(side(values), counted=True) for values in (LATE, theirs)]
    assert compare(Metric("m", "M instructions", kind="cpu"), *sides).verdict == "worse"


@pytest.mark.parametrize(
    ("ours", "theirs", "limit", "reason"),
    [
        (LATE, EARLY, 0, NoVerdict.DRIFT),
        (LATE, EARLY, 50, None),
        (LATE, EARLY, 5, None),  # Inside the interval: more boots would tell.
        ((6, 6), (5, 5), 0.5, NoVerdict.ROUNDING),
        ((6, 6), (5, 5), 4, None),
        (EARLY, None, 105, NoVerdict.DRIFT),
        (EARLY, None, 110, None),
        (EARLY[::-1], None, 105, None),
        ((5, 5, 5), None, 5.2, NoVerdict.ROUNDING),
        ((5, 5, 5), None, 5, None),
        ((0.5, 0.5, 0.5), None, 0.6, None),
        ((5,), None, 9, NoVerdict.ONE_BOOT),
        ((), None, 9, NoVerdict.NO_DATA),
    ],
)
def test_a_limit_is_judged_by_the_same_checks(ours, theirs, limit, reason):
    other = side(theirs) if theirs else None
    assert why_no_verdict(Metric("m", "ms"), side(ours), other, limit=limit) is reason


@pytest.mark.parametrize("name", ["{}", "boot {}", "{:04}-c0ffee42"])
def test_drift_is_named_whatever_the_order_of_the_rows(tmp_path, name):
    rows = [
        f"{engine},m,{values[place]},{name.format(place + 8)}\n"
        for place in (2, 4, 0, 3, 1)
        for engine, values in (("lxc", LATE), ("native", EARLY))
    ]
    path = saved(tmp_path, "engine,metric,value,boot\n" + "".join(rows))
    found = compared(path)[0]["lxc", "m"]
    assert (found["verdict"], found["no_verdict"]) == ("inconclusive", "may be drift")
    assert found["difference_low"] > 0
    assert "shootout" in ctbench("compare", path).stdout
    assert "Drift across boots" in compared(path)[1]["warnings"][0]


@pytest.mark.parametrize(
    ("cards", "outcome"), [("77", "worse"), ("78", "may be drift"), (("", ""), "may be drift")]
)
def test_drift_is_no_confound_on_one_shootout_card(cards, outcome):
    assert judged(side(LATE, cards[0]), side(EARLY, cards[1])) == outcome


def test_rows_without_a_boot_have_no_order(tmp_path):
    assert compared(table(tmp_path, native=EARLY, lxc=LATE))[0]["lxc", "m"]["verdict"] == "worse"


def test_drift_can_hide_a_difference_too():
    rising = [100 + 0.5 * boot for boot in range(5)]
    assert judged(side(rising), side(rising)) == "may be drift"
    assert judged(side(rising, "7"), side(rising, "7")) == "equivalent"


@pytest.mark.parametrize(
    ("ours", "theirs", "outcome"),
    [
        ((6, 6), (5, 5), "may be rounding"),
        ((0.02, 0.02), (0.01, 0.01), "may be rounding"),
        ((8192,) * 3, (4096,) * 7 + (8192,) * 3, "may be rounding"),
        ((6, 6, 6), (5, 5, 5), "worse"),
        ((8, 8), (5, 5), "worse"),
        ((200, 200), (100, 100), "worse"),
        ((4.156, 4.156), (0, 0), "worse"),
    ],
)
def test_few_boots_one_step_apart_may_be_rounding(ours, theirs, outcome):
    assert judged(side(ours, name=UNNAMED), side(theirs, name=UNNAMED)) == outcome


def test_only_a_lead_of_the_noisier_side_may_be_skew():
    noisy, steady = side((89, 92.1, 94.2), "7"), side((100.1, 99.9, 100), "7")
    assert (judged(noisy, steady), judged(noisy, steady, "higher")) == ("may be skew", "worse")


boots = st.lists(st.integers(900, 1100).map(lambda tenths: tenths / 10), min_size=2, max_size=6)


@given(boots, boots, st.integers(0, 30))
def test_neither_the_sides_nor_the_direction_of_time_matter(a, b, shift):
    def withheld(*sides):
        margin = SIMULATION["NO_MARGIN"]
        return compare(Metric("m", "ms"), *map(side, sides), margin).no_verdict

    b = [value + shift for value in b]
    assert withheld(a, b) == withheld(b, a) == withheld(a[::-1], b[::-1])


def test_an_engine_that_missed_most_rounds_did_not_share_their_drift():
    assert judged(side(EARLY[:3], "7"), side(EARLY + LATE, "7")) == "may be drift"


def test_a_doubtful_difference_inside_the_margin_only_needs_more_boots():
    found = compare(Metric("m", "ms"), side((101.2, 102.2, 101.8)), side((99.6, 100.4, 100.1)))
    assert found.interval.low > 0
    assert (found.verdict, found.no_verdict, found.more_boots > 0) == ("inconclusive", None, True)


@pytest.mark.parametrize(("folder", "in_turn"), [("shootout", True), ("mosquitto", False)])
def test_a_shootout_card_is_known_in_its_runs_and_its_export(tmp_path, folder, in_turn):
    runs = Path(__file__).parents[2] / "data" / folder
    ctbench("export", runs, "-o", tmp_path / "e.csv")
    for evidence in (load([runs]), load([tmp_path / "e.csv"])):
        (card,) = {summarise("", samples).card for samples in evidence.samples.values()}
        assert bool(card) == in_turn
