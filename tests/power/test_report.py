from support import synthetic
from support.synthetic_power import Bench, ctbench, write_log, write_sensor_results


def section(results, tmp_path):
    assert ctbench("report", results, "-o", tmp_path / "page.html").exit_code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    return page.partition("<h2>Power over time</h2>")[2].partition("</section>")[0]


def test_an_attached_log_is_drawn_with_its_phases(tmp_path):
    bench = Bench(1, chip_s=0.25, window_s=20, iterations=1)
    for engine in ("baseline", "docker") * 2:
        bench.boot(engine)
    bench.write(tmp_path / "results")
    log = write_log(tmp_path / "a&b.csv", *bench.sample(10), step_w=0.02)
    ctbench("power", "attach", log, tmp_path / "results")

    html = section(tmp_path / "results", tmp_path)

    assert html.count("<svg") == 2
    for phase in ("marker", "idle", "workload"):
        assert html.count(f">{phase}</text>") == 2
    assert html.count("a&amp;b.csv") == 4
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("idle.power: the meter cannot resolve the difference for docker") == 1


def test_the_sensor_is_drawn_too(tmp_path):
    html = section(write_sensor_results(tmp_path / "results", 0.001), tmp_path)
    assert html.count("from its sensor") == html.count(">workload</text>") == 2
    assert "cannot resolve" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Alignment" not in html


def test_no_power_no_section(tmp_path):
    results = synthetic.write_results(tmp_path / "results", ("baseline", "lxc"), 1, iterations=1)
    assert section(results, tmp_path) == ""
