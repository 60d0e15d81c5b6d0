import pytest
from support import synthetic, synthetic_suites
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import measurement, value, write_run
from support.synthetic_suites import UNMET, lacking

from ctbench.analysis.model.catalogue import entry

UNKNOWN = {"payload": "unknown", "plan": "unknown"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return synthetic_suites.write_results(tmp_path_factory.mktemp("suites"), seed=7)


def problem(kind):
    return {"type": "problem", "failure": {"kind": kind, "detail": "why"}}


def pair(root, baseline, docker, suite="s", **more):
    for boot in range(3):
        for engine, values in (("baseline", baseline), ("docker", docker)):
            write_run(root, engine, boot, [measurement(suite, 1, values, **more)])
    return root


def budget(folder, metric, limit):
    return saved(folder, f'engines = ["docker"]\n[[limit]]\nmetric = "{metric}"\n{limit}', "b.toml")


def test_the_baseline_lends_another_metric_and_says_so_once(results):
    entries, document = compared(results)
    bridge, host = (entries["docker", f"network.{mode}.tcp_up"] for mode in ("bridge", "host"))
    assert (bridge["baseline_mean"], bridge["verdict"]) == (host["baseline_mean"], "worse")
    assert bridge["baseline_metric"] == host["baseline_metric"] == "network.host.tcp_up"
    assert entries["flatpak", "network.bridge.tcp_up"]["no_verdict"] == "no data"
    assert [line for line in document["warnings"] if "baseline" in line] == [
        "baseline has no disk.volume.*, disk.layer.*, network.bridge.*: "
        "the other engines are compared with its disk.bind.*, network.host.*."
    ]


def test_a_stand_in_survives_export_and_serves_a_budget(results, tmp_path):
    ctbench("export", results, "-o", tmp_path / "t.csv")
    key = ("docker", "disk.layer.seeks")
    assert compared(tmp_path / "t.csv")[0][key] == compared(results)[0][key]
    limit = budget(tmp_path, key[1], 'max_overhead = "20 %"')
    shown = ctbench("check", results, "--budget", limit).stdout
    assert "against baseline's disk.bind.seeks" in " ".join(shown.split())


@pytest.mark.parametrize(
    ("named", "mean"), [("ms", 2), ("a", None), ("absent", None), ("size", None)]
)
def test_only_a_measured_metric_that_converts_stands_in(tmp_path, named, mean):
    own = value(3, "s", "time")
    base = {"a": lacking(own, "no", compare_with=named), "ms": value(2000, "ms", "time")}
    entries, _ = compared(pair(tmp_path, base | {"size": value(1)}, {"a": own}))
    assert entries["docker", "a"]["baseline_mean"] == mean


def test_engines_on_one_root_are_compared_by_their_stores(tmp_path):
    def sizes(store):
        own = value(store, "MiB", "storage")
        return {"storage.store": own, "storage.total": lacking(own, "a shared root")}

    shown = ctbench("compare", pair(tmp_path, sizes(40), sizes(55), "storage")).stdout
    assert "storage.store" in shown
    assert "+15.0" in shown
    assert "storage.total" not in shown


def test_the_table_stays_a_decision(results, tmp_path):
    shown = ctbench("compare", results).stdout
    for words in ("Headroom", "Warm start-up", "each further container", "no network peer"):
        assert words in shown
    assert shown.count("\n docker ") == 12
    network = synthetic_suites.write_results(tmp_path, suites=["network"])
    assert ctbench("compare", network).stdout.count("\n docker ") == 4


def test_titles_and_order_follow_the_numbers():
    two, ten = (entry(f"footprint.{n}_containers") for n in (2, 10))
    assert two.place < ten.place
    assert entry("cpu.sysbench.1_threads").title == "sysbench CPU, 1 thread"
    assert entry("cpu.sysbench.many_threads") is None


def test_noisy_suites_have_wider_margins(results):
    entries, _ = compared(results)
    disk = entries["docker", "disk.bind.seeks"]
    assert disk["margin"] == pytest.approx(disk["baseline_mean"] / 10)
    assert entries["docker", "network.host.udp_up_loss"]["verdict"] == "equivalent"
    assert entries["docker", "headroom.needed"]["margin"] == synthetic_suites.STEP_MIB


@pytest.mark.parametrize(
    ("limit", "status", "words"),
    [(512, 0, "168 MiB to spare"), (256, 1, "88 MiB over"), (345, 1, "the search cannot resolve")],
)
def test_will_it_fit(results, tmp_path, limit, status, words):
    path = budget(tmp_path, "headroom.needed", f'max = "{limit} MiB"')
    shown = ctbench("check", results, "--budget", path, status=status).stdout
    assert words in " ".join(shown.split())


def test_an_unmet_setting_is_one_warning(results):
    warnings = [line for line in compared(results)[1]["warnings"] if UNMET in line]
    assert warnings == [f"flatpak: not as planned: {UNMET}."]


def test_a_peer_is_named_as_text(tmp_path):
    values = {"m": value(1)}
    pair(tmp_path, values, values, "network", facts={"network peer": "192.0.2.1\x1b[2J<b>"})
    assert "The network peer was 192.0.2.1\ufffd[2J<b>." in ctbench("compare", tmp_path).stdout
    assert "<b>" not in ctbench("compare", tmp_path, "--format", "markdown").stdout


def test_isolation_alone_is_a_result(tmp_path):
    synthetic_suites.write_results(tmp_path, suites=["isolation"])
    write_run(tmp_path, "docker", 9, [measurement("isolation", 1, {}, facts={"seccomp": "off"})])
    result = ctbench("compare", tmp_path)
    assert "seccomp: filter / off (changed between boots)" in result.stdout
    assert "docker: its isolation changed between boots (seccomp)." in result.stderr


@pytest.mark.parametrize(
    "more",
    [{"facts": ["a"]}, {"unmet": "a"}, {"samples": {"m": ["a"]}}, {"samples": {"m": "12"}}],
)
def test_a_malformed_reading_is_refused(tmp_path, more):
    assert "not in the result format" in refusal("compare", pair(tmp_path, {}, {}, **more))


def test_a_malformed_place_is_refused(tmp_path):
    write_run(tmp_path, "docker", 1, [], shootout={"seed": 1, "round": "last", "position": 0})
    assert "not in the result format" in refusal("compare", tmp_path)


def test_a_failed_root_and_a_repair_are_their_engines_trouble(tmp_path):
    root = synthetic.write_results(tmp_path / "r", iterations=1)
    write_run(root, "lxc", 8, [problem("damaged-store")], role="setup")
    selector = {"role": "setup", "identity": UNKNOWN, "reality": {"system": "?"}, "end": "failed"}
    write_run(root, "docker", 8, [problem("failed-root")], **selector)
    _, document = compared(root, "--only-plan", "newest")
    assert document["platform"] == "ctbench 0.1.0 on no board with Synthetic data"
    assert [words for words in document["warnings"][1:] if not words.startswith("Drift")] == [
        "docker: its root file system did not boot (failed-root: why).",
        "lxc: its store was damaged and refilled (damaged-store: why).",
    ]
    limit = budget(tmp_path, "storage.total", 'max = "1 GiB"')
    assert "1 boot failed" in ctbench("check", root, "--budget", limit, status=1).stdout


def test_an_incomplete_round_names_who_is_still_due(tmp_path):
    def incomplete():
        return [line for line in compared(tmp_path)[1]["warnings"] if "round" in line]

    synthetic_suites.write_results(tmp_path, suites=["cpu"], seed=7)
    assert not incomplete()
    place = {"seed": 7, "round": 4, "position": 0}
    write_run(tmp_path, "baseline", 9, [], shootout=place)
    write_run(tmp_path, "flatpak", 9, [problem("failed-root")], role="setup", shootout=place)
    (warning,) = incomplete()
    assert warning.startswith("The last round (4) is incomplete: docker did not finish")
