from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import synthetic
from support.commands import ctbench, refusal, saved, table

SAMPLE = Path(__file__).parents[2] / "data" / "analysis" / "budget-format-1.toml"


def budget(folder, rule, metric="m"):
    return saved(folder, f'[[limit]]\nmetric = "{metric}"\n{rule}\n', "budget.toml")


def checked(path, limits, *options, status):
    return " ".join(
        ctbench("check", path, "--budget", limits, *options, status=status).stdout.split()
    )


@pytest.mark.parametrize(
    ("rule", "better", "status", "words"),
    [
        ('max = "120 MiB"', "lower", 0, "10 MiB to spare"),
        ('max = "102400 KiB"', "lower", 1, "broken"),
        ("max = 111", "lower", 1, "inconclusive"),
        ("min = 100", "higher", 0, "holds"),
        ("min = 120", "higher", 1, "10 MiB short"),
        ('max_overhead = "15 MiB"', "lower", 0, "holds"),
        ('max_overhead = "5 %"', "lower", 1, "5.00 pp over"),
        ('max_overhead = "5 %"', "higher", 0, "holds"),
        ('max_overhead = "11 %"', "lower", 1, "inconclusive"),
        ('max_overhead = "11 %"\nallow = ["inconclusive"]', "lower", 0, "inconclusive, allowed"),
        ('max_overhead = "9 %"\nallow = ["inconclusive"]', "lower", 1, "1.00 pp over"),
        ('max = 200\nengines = ["podman"]', "lower", 1, "missing"),
        ('max_regression = "5 %"', "lower", 1, "--against"),
    ],
)
def test_a_limit_holds_only_when_the_whole_interval_does(tmp_path, rule, better, status, words):
    path = table(tmp_path, better=better, baseline=(99, 100, 101), lxc=(109, 110, 111))
    assert words in checked(path, budget(tmp_path, rule), status=status)


def test_a_misspelt_metric_and_a_single_boot_fail(tmp_path):
    path = table(tmp_path, lxc=[5])
    assert "Did you mean m?" in checked(path, budget(tmp_path, "max = 9", "mm"), status=1)
    assert "one boot" in checked(path, budget(tmp_path, "max = 9"), status=1)


def test_a_failed_iteration_fails_unless_allowed(tmp_path):
    results = synthetic.write_results(tmp_path, seconds=2)
    assert "5 of 5 limits held" in checked(results, SAMPLE, status=0)
    synthetic.write_run(results, "lxc", 9, [synthetic.failed("workload", 1)])
    assert "1 iteration failed" in checked(results, SAMPLE, status=1)
    checked(results, SAMPLE, "--allow", "failed", status=0)


def test_an_emulated_rate_cannot_be_shown_to_hold(tmp_path):
    results = synthetic.write_results(tmp_path, seconds=2, reality={"cpu": "emulated"})
    assert "4 of 5 limits held; 1 inconclusive" in checked(results, SAMPLE, status=1)


def test_regression_against_an_earlier_release(tmp_path):
    earlier = table(tmp_path, "earlier.csv", "GiB", lxc=(1, 1.001, 0.999))
    limits = budget(tmp_path, 'max_regression = "50 MiB"')
    checked(table(tmp_path, lxc=(1030, 1031, 1032)), limits, "--against", earlier, status=0)
    later = table(tmp_path, lxc=(1123, 1124, 1125))
    assert "50.0 MiB over" in checked(later, limits, "--against", earlier, status=1)


def test_a_release_may_change_the_kernel_but_not_the_board(tmp_path):
    now = synthetic.write_results(tmp_path / "now", seconds=2)
    limits = budget(tmp_path, 'max_regression = "1 MiB"', "storage.total")
    for trait, status in (("kernel", 0), ("board", 2)):
        earlier = synthetic.write_results(tmp_path / trait, seconds=2, identity={trait: "old"})
        result = ctbench("check", now, "--budget", limits, "--against", earlier, status=status)
        assert f"{trait}: old" in result.stderr


def test_junit_has_a_case_per_outcome_and_keeps_names_text(tmp_path):
    path = table(tmp_path, **{"<a&\x01>": (1, 1), "lxc": (9, 9)})
    checked(path, budget(tmp_path, "max = 5"), "--junit", tmp_path / "out.xml", status=1)
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    failures = {suite.get("name"): len(suite.findall("*/failure")) for suite in root}
    assert failures == {"<a&\ufffd>": 0, "lxc": 1}


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("max = 20 MiB", "line 3: this is not TOML"),
        ("max_overhed = 2", 'line 3: "max_overhed" is not a key here\nDid you mean max_overhead?'),
        ('max = "1,5 MiB"', "line 3: max"),
        ("max = true", "not an amount"),
        ("max = nan", "not an amount"),
        ('max = "3 s"', "line 3: max 3 s does not fit m"),
        ('max = 1\nallow = ["broken"]', "line 4"),
        ("", "nothing limits m"),
    ],
)
def test_a_bad_budget_is_refused_with_its_line(tmp_path, rule, words):
    assert words in refusal("check", table(tmp_path, lxc=[1]), "--budget", budget(tmp_path, rule))
