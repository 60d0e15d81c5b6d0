import csv
import importlib
import io
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import compared, ctbench, refusal

from ctbench.formats.errors import InputError
from ctbench.parsers import TOOLS

DATA = Path(__file__).parents[1] / "data" / "parsers"
ANSWERS = {
    "sysbench-cpu.txt": {"cpu.events": [2675.56], "cpu.latency": [0.37]},
    "sysbench-memory.txt": {"memory.write.throughput": [6617.3], "memory.write.latency": [None]},
    "sysbench-fileio.txt": {"fileio.random_mixed.write": [96.38]},
    "iperf3-tcp.json": {"tcp.throughput": [200081136]},
    "iperf3-udp.json": {"udp.throughput": [1035591665], "udp.loss": [65.45218]},
    "iperf3-bidir.json": {"tcp.bidir_reverse.throughput": [10483244]},
    "iperf3-tcp.txt": {"tcp.throughput": [201e6]},
    "iperf3-udp.txt": {"udp.jitter": [0.008]},
    "iperf3-reverse.txt": {"tcp.reverse.throughput": [10.5e6]},
    "netperf.txt": {"udp_stream.1024_bytes.throughput": [509.68], "tcp_rr.latency": [20.4685]},
    "netperf-options.txt": {
        "tcp_stream.throughput": [1206.51 * 8.388608],
        "udp_stream.64_bytes.throughput": [35.6],
        "tcp_rr.transactions": [44087.76, 44736.66],
    },
    "bonnie.txt": {"block_write": [None], "random_delete": [None]},
    "mbw.txt": {"dumb": [8724.1, 1561.28]},
    "stream.txt": {"triad": [33610.4]},
    "mpstat.txt": {"cpu": [100, 100]},
    "mpstat.json": {"cpu": [100]},
    "free-wide.txt": {"memory_used": [932424, 936036]},
    "ab.txt": {"2_clients.requests": [253.4]},
}


def module_of(file):
    return re.split(r"[-.]", file)[0]


def parsed(module, text):
    found = {}
    for values in importlib.import_module(f"ctbench.parsers.{module}").parse(text):
        for name, value in values.items():
            assert math.isfinite(value["value"]) if "value" in value else value["missing"]
            found.setdefault(name.removeprefix(f"{module}."), []).append(value.get("value"))
    return found


@pytest.mark.parametrize("file", ANSWERS)
def test_real_output(file):
    text = (DATA / file).read_text()
    found = parsed(module_of(file), text)
    for name, expected in ANSWERS[file].items():
        assert found[name] == pytest.approx(expected)
    pasted = f"$ run\n{text}$ \n".replace("\n", " \r\n  ")
    assert parsed(module_of(file), pasted) == found
    assert parsed(module_of(file), text + text).keys() == found.keys()
    for other in set(TOOLS.values()) - {module_of(file)}:
        with pytest.raises(InputError):
            parsed(other, text)


@given(
    st.sampled_from(sorted(ANSWERS)), st.integers(0, 9999), st.integers(0, 400), st.text(max_size=3)
)
def test_damaged_output_is_refused_or_read_but_never_crashes(file, start, length, noise):
    text = (DATA / file).read_text()
    start %= len(text)
    try:
        assert parsed(module_of(file), text[:start] + noise + text[start + length :])
    except InputError as error:
        assert error.remedy


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("sysbench-error.txt", "line 18: sysbench reported an error: FATAL: Cannot open"),
        ("iperf3-error.json", "Connection refused"),
        ("netperf-error.txt", "is a netserver listening"),
        ("netperf-keys.txt", "without the -k"),
        ("mpstat-once.txt", "since boot"),
        ("ab-error.txt", "Non-2xx responses"),
    ],
)
def test_an_error_is_refused_with_its_cause(file, words):
    message = refusal("import", module_of(file), DATA / file, "--engine", "lxc")
    assert file in message
    assert words in message


def test_stream_that_failed_its_validation():
    text = (DATA / "stream.txt").read_text().replace("Solution Validates", "Failed Validation")
    with pytest.raises(InputError, match="Failed Validation"):
        parsed("stream", text)


def test_older_iperf3_gives_the_senders_rate_less_the_loss():
    document = json.loads((DATA / "iperf3-udp.json").read_text())
    del document["end"]["sum_received"]
    assert parsed("iperf3", json.dumps(document))["udp.throughput"] == pytest.approx(
        [1.0356e9], 0.01
    )


def test_sysbench_0_4_ran_a_fixed_count():
    text = (
        "Number of threads: 4\nMaximum prime number checked in CPU test: 32000\n"
        "total time: 50.0000s\ntotal number of events: 10000\navg: 20.00ms\n"
    )
    assert parsed("sysbench", text) == {
        "cpu.4_threads.events": [200],
        "cpu.4_threads.latency": [20],
    }


@pytest.mark.parametrize("start", ["1.97,1.97,pi,1,17,2G,", "1.98,2.00,pi,1,17,2G,,8192,5"])
def test_bonnie_formats(start):
    line = f"{start},,,300,9,200,6,,,400,8,+++++,+++,1,,,,,70,5" + "," * 22
    expected = {"block_write": [300], "rewrite": [200], "block_read": [400], "seeks": [None]}
    assert parsed("bonnie", line) == expected | {"sequential_create": [70]}


@pytest.mark.parametrize(
    ("time", "mark", "average"),
    [
        ("09:00:0{} PM", ".", "Average:"),
        ("21:00:0{}", ",", "Moyenne :"),
        ("21時00分0{}秒", ".", "平均値:"),
    ],
)
def test_mpstat_in_any_locale(time, mark, average):
    rows = [f"{time.format(0)} CPU %usr %idle", f"{time.format(1)} all 9{mark}00 90{mark}50"]
    rows += [f"{time.format(2)} all 9{mark}00 70{mark}00", f"{average} all 9{mark}00 80{mark}25"]
    assert parsed("mpstat", "\n".join(rows)) == {"cpu": [9.5, 30]}


@pytest.mark.parametrize(
    "text",
    [
        "total used free shared buff/cache available\nMem: 900000 95000 800000 9 60000 805000",
        "gesamt benutzt frei gemns. Puffer/Cache verfügbar\nSpeicher: 900000 1 800000 9 60000 5",
        "total used free shared buff/cache available\nMem: 900000 100000 800000 9 60000 800000",
        "Gesamt Belegt Frei Gemeinsam Puffer Cache\nSpeicher: 900000 100000 800000 0 10000 50000",
        "総計 使用 空き 共有 バッファ キャッシュ\nMem: 900000 100000 800000 0 10000 50000",
        "total used free shared buffers cached\nMem: 900000 100000 800000 0 10000 50000",
    ],
)
def test_free_gives_the_studys_formula_whatever_it_calls_used(text):
    assert parsed("free", text) == {"memory_used": [40000]}


@pytest.mark.parametrize("row", ["922 94 800 16 74 828", "1.8Gi 94Mi 1.6Gi 16Mi 74Mi 1.7Gi"])
def test_free_in_other_units_is_refused(row):
    with pytest.raises(InputError, match="KiB"):
        parsed("free", f"total used free shared buff/cache available\nMem: {row}")


def test_mpstat_since_boot_is_never_a_sample():
    once, timed = ((DATA / name).read_text() for name in ("mpstat-once.txt", "mpstat.txt"))
    for loop in (3 * once, once + once.splitlines()[-1].replace(":57", ":58")):
        with pytest.raises(InputError, match="since boot"):
            parsed("mpstat", loop)
    assert parsed("mpstat", once + timed) == {"cpu": [None, 100, 100]}
    lone = ctbench("import", "mpstat", DATA / "mpstat.json", "--engine", "e")
    assert "may be the average since boot" in lone.stderr


def test_mpstats_numa_rows_are_the_same_sample():
    text = "1:00 CPU %idle\n1:01 all 80\n1:00 NODE %idle\n1:01 all 80\n"
    assert parsed("mpstat", text) == {"cpu": [20]}


@pytest.mark.parametrize(
    ("title", "scale"), [("Rate (GB/s)", 1000), ("Best Rate GB/s", 1000), ("Rate MiB/s", 1.048576)]
)
def test_stream_in_other_units(title, scale):
    text = (DATA / "stream.txt").read_text().replace("Best Rate MB/s", title)
    assert parsed("stream", text)["triad"] == pytest.approx([33610.4 * scale])


def test_an_impossible_value_is_missing():
    text = (DATA / "netperf.txt").read_text().replace("62235", "162235")
    assert parsed("netperf", text)["udp_stream.1024_bytes.loss"] == [None]
    assert parsed("netperf", text.replace("burst 0", "burst 8"))["tcp_rr.latency"] == [None]
    assert parsed("mpstat", "1:00 CPU %idle\n1:01 all 140") == {"cpu": [None]}


def imported(tool, *files):
    table = ctbench("import", tool, *files, "--engine", "e").stdout
    return [row["metric"] for row in csv.DictReader(io.StringIO(table))]


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("sysbench-cpu.txt", "limit: ", "limit: 1", ".primes_to_1"),
        ("sysbench-cpu.txt", "sysbench 1.0", "sysbench 0.4", ".v0_4."),
        ("sysbench-memory.txt", "block size: ", "block size: 6", ".61KiB_blocks."),
        ("sysbench-memory.txt", "scope: global", "scope: local", ".local."),
        ("sysbench-fileio.txt", "flags: (none)", "flags: directio", ".flags_directio."),
        ("sysbench-fileio.txt", "size 16KiB", "size 4KiB", ".4KiB_blocks."),
        ("iperf3-tcp.json", '"num_streams":\t', '"num_streams":\t1', "_streams."),
        ("iperf3-udp.json", '"blksize":\t', '"blksize":\t1', "_bytes."),
        ("iperf3-tcp.json", '"target_bitrate":\t', '"target_bitrate":\t1', ".limit_1"),
        ("netperf.txt", ": demo", ": nodelay : demo", ".nodelay."),
        ("mbw.txt", "MiB: 8", "MiB: 64", ".64_MiB."),
        ("stream.txt", "size = 1", "size = 2", "_elements."),
        ("ab.txt", "/index.html", "/other.html", ".path_other_html."),
    ],
)
def test_unlike_tests_get_names_of_their_own(tmp_path, file, old, new, part):
    tool, usual, other = module_of(file), DATA / file, tmp_path / file
    other.write_text(usual.read_text().replace(old, new))
    # The agent looks its values up by the parser's names.
    assert parsed(tool, other.read_text()).keys() == parsed(tool, usual.read_text()).keys()
    before, after = set(imported(tool, usual)), set(imported(tool, other))
    assert after - before
    assert all(part in name for name in after - before)
    assert set(imported(tool, usual, other)) == before | after


def test_a_tools_defaults_add_nothing_to_a_name():
    assert imported("sysbench", DATA / "sysbench-memory.txt")[0] == "sysbench.memory.write.events"


def test_sysbenchs_threads_and_mutex_tests_are_told_apart(tmp_path):
    run = "Number of threads: 2\ntotal time: 1.0s\ntotal number of events: {}\navg: 1.00\n"
    (tmp_path / "both").write_text(run.format(500) + run.format(2))
    names = {"sysbench.test.2_threads.events", "sysbench.test.2_threads.mutex.events"}
    assert names < set(imported("sysbench", tmp_path / "both"))


def test_unlike_tests_that_share_a_name_in_a_table_are_kept_apart(tmp_path):
    sizes = {"1KiB": 100, "1MiB": 900}
    rows = [
        f"{engine},m,{speed + extra},higher,settings: block size={size}; send socket={socket}\n"
        for engine, extra, socket in (("native", 0, 16384), ("lxc", -5, 8192))
        for size, speed in sizes.items()
    ]
    (tmp_path / "t.csv").write_text("engine,metric,value,better,ctbench_note\n" + "".join(rows))
    entries = compared(tmp_path / "t.csv")[0]
    means = {metric: entry["mean"] for (_, metric), entry in entries.items()}
    assert means == {"m (block size=1KiB)": 95, "m (block size=1MiB)": 895}


def test_a_copy_counts_once(tmp_path):
    (tmp_path / "copy").write_bytes((DATA / "ab.txt").read_bytes())
    done = ctbench("import", "ab", DATA / "ab.txt", tmp_path / "copy", "--engine", "e")
    assert (len(done.stdout.splitlines()), "is a copy" in done.stderr) == (2, True)
    assert parsed("bonnie", 2 * (DATA / "bonnie.txt").read_text())["seeks"] == [None]


def test_imports_compare_and_one_runs_samples_are_one_unit(tmp_path):
    for engine in ("native", "lxc"):
        ctbench("import", "mbw", DATA / "mbw.txt", "--engine", engine, "-o", tmp_path / engine)
    entry = compared(tmp_path / "native", tmp_path / "lxc")[0]["lxc", "mbw.8_MiB.memcpy"]
    assert (entry["n"], entry["iterations"], entry["better"]) == (1, 2, "higher")


def test_too_quick_is_an_empty_cell():
    result = ctbench(
        "import", "Bonnie++", DATA / "bonnie.txt", "--engine", "e", "--prefix", "volume"
    )
    rows = {row["metric"]: row["value"] for row in csv.DictReader(io.StringIO(result.stdout))}
    assert rows["volume.bonnie.size_16M.files_1.seeks"] == ""
    assert "too quick" in result.stderr


def test_the_parsers_need_only_the_standard_library():
    imports = "; ".join(f"import ctbench.parsers.{module}" for module in TOOLS.values())
    source = Path(__file__).parents[2] / "src"
    subprocess.run([sys.executable, "-S", "-c", imports], cwd=source, check=True)


def test_mpstats_topology_is_blank_for_all():
    text = "1:00 CPU CORE SOCK NODE %usr %idle\n1:01 all 20 80\n1:01 0 0 0 0 30 70\n"
    assert parsed("mpstat", text) == {"cpu": [20]}


def test_a_loop_of_free_may_print_its_header_once():
    rows = "".join(f"Mem: 900000 1 {free} 0 100000 2\n" for free in (700000, 600000))
    header = "total used free shared buff/cache available\n"
    assert parsed("free", header + rows) == {"memory_used": [100000, 200000]}
    with pytest.raises(InputError, match="no header"):
        parsed("free", rows + header + rows)


def test_a_checkpoint_of_sysbench_is_not_the_run():
    text = (DATA / "sysbench-cpu.txt").read_text()
    with pytest.raises(InputError, match="--report-checkpoints"):
        parsed("sysbench", text.replace("CPU speed", "[ 1s ] Checkpoint report:\nCPU speed"))
