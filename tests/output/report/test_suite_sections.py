import re

import numpy as np
import pytest
from support import synthetic_suites
from support.commands import ctbench
from support.synthetic import measurement, value, write_run

from ctbench.analysis.stats.distribution import describe
from ctbench.output.report import published
from ctbench.output.report.palette import looks


def reported(results):
    ctbench("report", results, "-o", results / "r.html")
    return (results / "r.html").read_text("utf-8")


def words(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.S).split())


def section(html, title):
    return words(html.partition(f"<h2>{title}</h2>")[2].partition("</section>")[0])


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    engines = ("baseline", "docker", "docker-hardened", "flatpak", "incus", "kvm")
    results = synthetic_suites.write_results(tmp_path_factory.mktemp("all"), engines, 2, seed=7)
    odd = measurement("isolation", 1, {}, facts={"seccomp": "<script>", "<img>": "new"})
    hot = {"samples": {"startup.warm": [999]}, "throttled": ["heat"]}
    slow = measurement("startup", 1, {"startup.warm": value(999, "s", "time")}, **hot)
    write_run(results, "docker", 9, [odd, slow])
    return reported(results)


def test_the_first_screen_says_what_was_not_real_or_not_as_planned(html):
    header = words(html.partition("</header>")[0])
    assert "no network peer" in header
    assert f"flatpak: not as planned: {synthetic_suites.UNMET}" in section(html, "Warnings")
    assert section(html, "Warnings").count(synthetic_suites.UNMET) == 1
    assert "Memory for each further container" in words(html.partition("<h2>Warnings")[0])


def test_hundreds_of_metrics_do_not_get_a_figure_each(html):
    assert html.count("<h3>") > 250
    assert html.count("<figure>") < 50


def test_the_suites_have_their_figures(html):
    network = section(html, "Network")
    assert "no bridge" in network
    assert "UDP stream of 1024 B, bridge (baseline: host network)" in network
    assert "Memory against idle containers" in section(html, "Idle containers")
    assert "docker 680 344 a missed rate" in section(html, "Headroom").replace(".0", "")
    assert "Application (MiB)" in section(html, "Memory by owner")
    assert "the application window" in section(html, "Over time")
    assert "seed 7, 2 rounds" in section(html, "Runs")


def test_samples_are_pooled_without_throttled_ones(html):
    rows = re.findall(r" docker(?: \d+\.\d+){8} (\d+)", section(html, "Start-up"))
    assert rows == ["80"] * 3


def test_a_distribution_is_described():
    told = describe(np.array([1.0, 2, 3, 4, 10]))
    assert told == pytest.approx((4, 3, 12.5**0.5, 1, 2, 4, 1, 10))


def test_isolation_stands_beside_costs_and_stays_text(html):
    isolation = section(html, "Isolation")
    assert re.search(r"docker \+[\d.]+ .*? changed “filter”, “&lt;script&gt;”", isolation)
    assert "does not hold no limit can be set" in isolation
    assert not re.search("<script|<img", html)


def test_published_figures_are_converted_and_marked(html):
    shown = section(html, "Published figures")
    assert "Theirs, on another board" in shown
    assert "sysbench CPU, 1 thread +8.7 % total time -8.0 %" in shown
    assert "246 MiB, +225.1 %" in shown
    assert "57.4 MiB 6.2 % of 0.97 GB" in shown
    assert "incus Warm start-up 6.07 s LXD" in shown
    assert "Power" not in shown


def test_every_published_figure_has_a_metric_of_ours(html):
    names = [name for s in published.studies() for figure in s.figures for name in figure.metrics]
    patterns = {re.escape(name).replace(r"\*", r"\S+"): name for name in names}
    assert [name for each, name in patterns.items() if not re.search(each, html)] == [
        "workload.power"
    ]


def test_isolation_alone_makes_a_page(tmp_path):
    html = reported(synthetic_suites.write_results(tmp_path, suites=["isolation"]))
    assert "14 of 41" in section(html, "Isolation")
    assert "Published figures" not in html


def test_nineteen_engines_differ_and_hardened_ones_look_related():
    every = looks(synthetic_suites.ALL_ENGINES)
    assert len({(look.colour, look.hardened) for look in every.values()}) == 19
    assert every["lxc-hardened"] == every["lxc"]._replace(hardened=True)
