"""One run of iperf3 is one sample, however it was printed."""

import json
from itertools import chain
from pathlib import Path

import pytest
from support.commands import ctbench

from ctbench.formats.errors import InputError
from ctbench.parsers import iperf3

DATA = Path(__file__).parents[1] / "data" / "parsers"
TEXTS = ("iperf3-tcp.txt", "iperf3-udp.txt", "iperf3-reverse.txt")
CLIENT = "Connecting to host b, port 5201\n[ 5] local a port 4000 connected to b port 5201\n"
SERVER = "Accepted connection from a, port 3999\n[ 5] local b port 5201 connected to a port 4000\n"
RECEIVED = "[ 5] 0.00-1.00 sec 10.0 MBytes 83.9 Mbits/sec receiver\n"


def prefixed(file, prefix):
    return [
        prefix.format(n) + line for n, line in enumerate((DATA / file).read_text().splitlines(True))
    ]


def figures(text):
    return [{name: value.get("value") for name, value in run.items()} for run in iperf3.parse(text)]


@pytest.mark.parametrize("file", TEXTS)
@pytest.mark.parametrize(
    "prefix",
    ["a b:  ", "Wed May  6 14:00:{:02} 2026 ", "[17900000{:02}] t1:  ", "14:00:{:02}: ", "{}> "],
)
def test_titles_and_times_change_nothing(file, prefix):
    assert figures("".join(prefixed(file, prefix))) == figures((DATA / file).read_text())


def test_titles_part_the_lines_of_clients_that_ran_at_once():
    first, second = (prefixed("iperf3-tcp.txt", f"s{n}:  ") for n in (1, 2))
    runs = iperf3.parse("".join(chain(*zip(first, second, strict=True))))
    assert [run["iperf3.tcp.throughput"]["value"] for run in runs] == [201e6, 201e6]
    assert "several titles" in runs[0].doubt


@pytest.mark.parametrize("file", ["iperf3-tcp.json", "iperf3-udp.json", "iperf3-bidir.json"])
def test_streamed_json_is_the_same_run(file):
    whole = (DATA / file).read_text()
    parts = json.loads(whole)
    events = [("start", parts["start"]), ("interval", {}), ("end", parts["end"])]
    lines = [json.dumps({"event": event, "data": data}) + "\n" for event, data in events]
    assert figures("".join(lines)) == figures("".join(lines) + whole) == figures(whole)
    with pytest.raises(InputError, match="line 1: this run of iperf3 is cut short"):
        figures("".join(lines[:2] + lines))
    with pytest.raises(InputError, match="the peer left"):
        figures(lines[0] + '{"event":"error","data":"the peer left"}')


def test_text_beside_json_is_not_lost():
    assert len(figures((DATA / "iperf3-tcp.json").read_text() + CLIENT + RECEIVED)) == 2


def test_the_servers_report_is_no_second_sample(tmp_path):
    as_json = (DATA / "iperf3-tcp.json").read_text()
    for copy in (f"Server output:\n{SERVER}{RECEIVED}", f"Server JSON output:\n{as_json}"):
        run = f"{CLIENT}{RECEIVED}\n{copy}\niperf Done.\n"
        assert figures(2 * run) == 2 * [{"iperf3.tcp.throughput": 83.9e6}]
    (tmp_path / "client").write_text(CLIENT + RECEIVED)
    (tmp_path / "server").write_text(SERVER + RECEIVED)
    done = ctbench("import", "iperf3", *tmp_path.iterdir(), "--engine", "e")
    assert (len(done.stdout.splitlines()), "counted once" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("counts", "loss"),
    [("50/100", 50), ("80/100", None), ("140/100", None), ("-3/100", None), ("0/0", None)],
)
def test_a_loss_that_cannot_be_is_missing(counts, loss):
    rows = "[ 5] 0.00-1.00 sec 100 KBytes 819 Kbits/sec 0.000 ms 0/100 (0%) sender\n"
    rows += f"[ 5] 0.00-1.00 sec 50.0 KBytes 410 Kbits/sec 0.100 ms {counts} (x%) receiver\n"
    (run,) = figures(CLIENT + rows)
    assert (run["iperf3.udp.throughput"], run["iperf3.udp.loss"]) == (410e3, loss)


def test_a_loss_beyond_the_bytes_is_missing_in_json_too():
    document = json.loads((DATA / "iperf3-udp.json").read_text())
    document["end"]["sum_received"]["lost_percent"] = 90
    assert figures(json.dumps(document))[0]["iperf3.udp.loss"] is None


def test_the_one_row_of_an_old_udp_test_is_the_senders():
    rows = (
        "[ 4] 0.00-1.00 sec 125 KBytes 1.00 Mbits/sec 0.1 ms 25/100 (25%)\n[ 4] Sent 100 datagrams"
    )
    assert figures(CLIENT + rows)[0]["iperf3.udp.throughput"] == 750e3


def test_one_stream_of_several_is_not_their_sum():
    with pytest.raises(InputError, match="cut short"):
        figures(f"{CLIENT}[ 7] local a port 4001 connected to b port 5201\n{RECEIVED}")
