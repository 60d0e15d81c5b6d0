import os
import re
from datetime import datetime
from xml.etree import ElementTree

import pytest
from support import synthetic
from support.commands import ctbench, refusal, saved, table

from ctbench.analysis.compare.findings import analyse
from ctbench.analysis.load.sources import load
from ctbench.output.answer import provenance
from ctbench.output.report.palette import looks

BUDGET = """prefer = ["workload.memory_corrected", "storage.total"]
[[limit]]
metric = "workload.memory_corrected"
max_overhead = "20 MiB"
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    engines = ("baseline", "docker", "lxc", "flatpak", "balena")
    results = synthetic.write_results(folder / "results", engines, leaks={"docker": 0.9})
    synthetic.write_run(results, "docker", 9, [synthetic.failed("idle", 1, "<i>gone</i>")])
    options = ("--budget", saved(folder, BUDGET, "b"), "--margin", "workload.memory_corrected=4MiB")
    ctbench("report", results, "-o", folder / "report.html", *options)
    return folder / "report.html"


def words(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.S).split())


def first_screen(path):
    return path.read_text("utf-8").partition('<div id="details">')[0]


def test_the_first_screen_is_the_answer(page):
    first = words(first_screen(page))
    assert "ctbench 0.1.0 on no board with Synthetic data" in first
    assert "serial peer were simulated" in first
    assert "flatpak is the best of the 2 engines that fit. It ties with lxc in memory" in first
    assert re.search(r"baseline the reference .* flatpak best .* lxc fits .* balena ruled", first)
    assert re.search(
        r"docker is ruled out\. Memory: 48\.\d MiB over \(max overhead 20 MiB\)", first
    )
    assert "flatpak 270.0 +21.0" in first
    assert not re.search("worse|real difference", first)


def test_bars_and_the_budget_share_one_scale(tmp_path):
    path = table(tmp_path, baseline=(100, 100), lxc=(110, 110), docker=(200, 200))
    budget = saved(tmp_path, '[[limit]]\nmetric = "m"\nmax_overhead = "50 %"', "b")
    ctbench("report", path, "-o", tmp_path / "r.html", "--budget", budget)
    html = first_screen(tmp_path / "r.html")
    bars = re.findall(r'"own" style="left: ([\d.]+)%; width: ([\d.]+)%', html)
    (base, lxc), (_, docker) = (map(float, bar) for bar in bars)
    (line,) = set(re.findall(r'"limit" style="left: ([\d.]+)%', html))
    assert (lxc, docker, float(line)) == pytest.approx((base / 10, base, base * 1.5), abs=0.02)


def test_values_without_a_verdict_stay_off_the_first_screen(tmp_path):
    results = synthetic.write_results(tmp_path / "r", iterations=1, reality={"cpu": "emulated"})
    ctbench("report", results, "-o", tmp_path / "r.html")
    html = first_screen(tmp_path / "r.html")
    assert re.findall(r'<th scope="col" style="[^"]*">(.*)', html) == ["Memory", "Storage"]
    assert "The engines are not ranked by CPU load" in html


def test_the_ram_and_the_date_are_named(tmp_path):
    record = synthetic.measurement("idle", 1, {"idle.memory_corrected": synthetic.value(50)})
    record["raw"] = {"meminfo": "MemTotal:        1014692 kB\nMemFree: 1 kB\n"}
    for day, engine in enumerate(("baseline", "lxc"), start=3):
        folder = synthetic.write_run(tmp_path / "results", engine, 1, [record])
        os.utime(folder / "records.jsonl", (datetime(2024, 5, day).timestamp(),) * 2)

    def described():
        return provenance.describe(analyse(load([tmp_path / "results"])))

    dates = "collected or last copied 2024-05-03 to 2024-05-04"
    assert described() == ["991 MiB of RAM", "1 boot each", dates]
    synthetic.write_run(tmp_path / "results", "lxc", 2, [record], reality={"ram_mib": 427})
    assert described()[:2] == ["427 MiB of RAM", "1 to 2 boots each"]
    (tmp_path / "STATUS.txt").touch()
    assert described()[-1].startswith("read from the card on ")


def test_each_warning_stands_once_under_its_cause(page):
    assert page.read_text("utf-8").count("the owner is helpers") == 1


def test_licence_and_upkeep_are_shown(page):
    assert "docker Apache-2.0 the Moby project" in words(page.read_text("utf-8"))


def test_the_evidence_follows(page):
    rest = words(page.read_text("utf-8").partition('<div id="details">')[2])
    for part in ("Memory by owner", "A line per iteration", "Cost per message", "network: bridge"):
        assert part in rest
    assert "docker 4 0 31 1 0 9.00 s done" in rest
    assert "&lt;i&gt;gone" in rest


def test_the_page_needs_nothing_else(page):
    html = page.read_text("utf-8")
    assert "<script" not in html
    targets = set(re.findall(r'(?:href="|src="|url\()([^")]*)', html)) - {"data:,"}
    ids = re.findall(r' id="([^"]*)"', html)
    assert len(ids) == len(set(ids))
    assert targets <= {f"#{name}" for name in ids}


def test_names_stay_text_in_the_page_and_in_saved_figures(tmp_path):
    name = "<script>$\\x$日"
    path = table(tmp_path, baseline=(1, 2), **{name: (3, 4)})
    path.write_text(path.read_text("utf-8").replace(",m,", ",../<img src=x>,"), "utf-8")
    ctbench("report", path, "-o", tmp_path / "r.html", "--figures", tmp_path / "figures")
    assert not re.search("<script|<img", (tmp_path / "r.html").read_text("utf-8"))
    png, svg = sorted((tmp_path / "figures").iterdir())
    assert png.read_bytes().startswith(b"\x89PNG")
    assert name in ElementTree.parse(svg).getroot().itertext()


def test_an_input_is_not_overwritten(tmp_path):
    path = table(tmp_path, baseline=[1], lxc=[2])
    assert "also an input" in refusal("report", path, "-o", path)


def test_an_engine_keeps_its_colour_and_no_other_has_it():
    many = looks(["baseline", "mine", "docker", "lxc", "yours"])
    assert len({look.colour for look in many.values()}) == 5
    assert looks(["lxc", "docker"])["docker"].colour == many["docker"].colour
