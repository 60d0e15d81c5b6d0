import pytest
from support.commands import compared, refusal, saved, table


def entry(path, *options):
    return compared(path, *options)[0]["lxc", "m"]


@pytest.mark.parametrize(
    ("lxc", "better", "verdict"),
    [
        ((110, 111, 112), "lower", "worse"),
        ((110, 111, 112), "higher", "better"),
        ((90, 91, 92), "lower", "better"),
        ((100.4, 100.5, 100.6), "lower", "equivalent"),
        ((95, 103, 111), "lower", "inconclusive"),
    ],
)
def test_verdicts(tmp_path, lxc, better, verdict):
    found = entry(table(tmp_path, better=better, baseline=(99.9, 100, 100.1), lxc=lxc))
    assert found["verdict"] == verdict
    assert bool(found["more_boots"]) == (verdict == "inconclusive")


def test_steady_iterations_do_not_make_two_boots_agree(tmp_path):
    levels = {("native", 1): 45, ("native", 2): 55, ("lxc", 1): 48, ("lxc", 2): 56}
    rows = [f"{e},m,{b},{v + i % 2 / 100}\n" for (e, b), v in levels.items() for i in range(10)]
    found = entry(saved(tmp_path, "engine,metric,boot,value\n" + "".join(rows)))
    assert (found["n"], found["iterations"], found["verdict"]) == (2, 20, "inconclusive")
    assert found["percent"] == pytest.approx(4, abs=0.01)


def test_a_long_boot_weighs_no_more_than_a_short_one(tmp_path):
    text = "engine,metric,boot,value\nnative,m,1,5\n" + "lxc,m,1,10\n" * 9 + "lxc,m,2,20\n"
    assert entry(saved(tmp_path, text))["mean"] == 15


def test_one_boot_gives_no_interval_and_no_verdict(tmp_path):
    found = entry(table(tmp_path, baseline=[100], lxc=[300]))
    assert (found["percent"], found["difference_low"], found["percent_high"]) == (200, None, None)
    assert (found["verdict"], found["no_verdict"]) == ("inconclusive", "one boot")


@pytest.mark.parametrize("baseline", [(0, 0, 0), (-0.1, 0.02, 0.1), (1e-9, 1e-9, 1e-9)])
def test_a_baseline_near_zero_gets_no_percentage(tmp_path, baseline):
    found = entry(table(tmp_path, baseline=baseline, lxc=(5, 5.1, 5.2)))
    assert (found["percent"], found["percent_low"], found["verdict"]) == (None, None, "worse")


@pytest.mark.parametrize("margin", ["m=8", "8192KiB", "M=8 MiB", "8%"])
def test_margins_in_real_units(tmp_path, margin):
    path = table(tmp_path, baseline=(99, 100, 101), lxc=(103, 104, 105))
    assert entry(path)["verdict"] == "worse"
    found = entry(path, "--margin", margin)
    assert (found["margin"], found["verdict"]) == (8, "equivalent")


@pytest.mark.parametrize("margin", ["8", "x=8", "m=3s", "m=-1", "much"])
def test_a_margin_that_would_do_nothing_is_refused(tmp_path, margin):
    assert "margin" in refusal("compare", table(tmp_path, native=[1], lxc=[2]), "--margin", margin)


def test_any_engine_can_be_the_baseline(tmp_path):
    path = table(tmp_path, docker=(200, 200), lxc=(100, 100))
    assert "--baseline one of: docker, lxc" in refusal("compare", path)
    assert "Did you mean docker?" in refusal("compare", path, "--baseline", "dokcer")
    assert entry(path, "--baseline", "Docker")["percent"] == -50


# Manninen, "Evaluation of Container Technologies for an Embedded Linux Device", Aalto University,
# 2020: baseline, then each engine's mean and printed increase. CPU's were computed before rounding.
@pytest.mark.parametrize(
    ("baseline", "means", "printed", "tolerance"),
    [
        (77577.3, (82869.9, 115947.3, 160004.0, 252175.7), (6.8, 49.5, 106.3, 225.1), 0.05),
        (2910.0, (2987.4, 2944.7, 2915.3, 2922.5), (2.7, 1.2, 0.2, 0.4), 0.05),
        (276.8, (318.8, 285.2, 306.2, 461.4), (15.2, 3.0, 10.6, 66.7), 0.05),
        (20.8, (22.1, 22.2, 21.6, 21.4), (6.3, 6.7, 3.5, 2.7), 0.5),
    ],
)
def test_the_studys_percentages(tmp_path, baseline, means, printed, tolerance):
    engines = zip(("lxc", "flatpak", "balena", "docker"), zip(means), strict=True)
    entries, _ = compared(table(tmp_path, baseline=[baseline], **dict(engines)))
    assert [e["percent"] for e in entries.values()] == pytest.approx(printed, abs=tolerance)
