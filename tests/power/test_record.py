"""A pymodbus server on loopback stands in for the LabJack T7: there is none here."""

import asyncio
import json
import signal
import socket
import struct
import subprocess
import sys
import threading
import time

import pytest
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from ctbench.power.logs.meter_log import read_log


def words(number):
    return list(struct.unpack(">2H", struct.pack(">f", number)))


class StandIn:
    """5 V on AIN0 and `drop_v` on AIN2. Like a T7, it forgets its settings when it restarts."""

    def __init__(self):
        self.port, self.drop_v, self.product, self.written = 0, 0.012, 7.0, {}
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def start(self):
        self.written = {}
        asyncio.run_coroutine_threadsafe(self._start(), self.loop).result(10)

    def stop(self):
        asyncio.run_coroutine_threadsafe(self.server.shutdown(), self.loop).result(10)

    async def _start(self):
        blocks = {0: words(5.0) + [0] * 26, 60000: words(self.product)}
        blocks |= {address: [0] * 28 for address in (40000, 41000, 41500)}
        data = [SimData(at, values=v, datatype=DataType.REGISTERS) for at, v in blocks.items()]
        device = SimDevice(1, data, action=self._access)
        self.server = ModbusTcpServer(device, address=("127.0.0.1", self.port))
        await self.server.serve_forever(background=True)
        self.port = self.server.transport.sockets[0].getsockname()[1]

    async def _access(self, function, start, address, count, registers, values):
        if values:
            self.written[address] = list(values)
        elif address == 4:
            registers[4 - start : 6 - start] = words(self.drop_v)


@pytest.fixture
def t7():
    fallback_metric = StandIn()
    fallback_metric.start()
    yield fallback_metric
    fallback_metric.stop()
    fallback_metric.loop.call_soon_threadsafe(fallback_metric.loop.stop)
    fallback_metric.thread.join()
    fallback_metric.loop.close()


@pytest.fixture
def record(tmp_path):
    started = []

    def start(port, *options):
        command = [sys.executable, "-m", "ctbench", "power", "record", tmp_path / "log.csv"]
        command += ["--host", "127.0.0.1", "--port", port, "--shunt-milliohm", 20, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(list(map(str, command)), text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_for(path, text, count=1):
    """Until the file holds `text` so many more times than now."""

    def seen():
        return path.read_text().count(text) if path.exists() else 0

    wanted, deadline = seen() + count, time.monotonic() + 60
    while seen() < wanted:
        assert time.monotonic() < deadline, f"{text!r} never came"
        time.sleep(0.02)


def test_sets_the_inputs_up_and_records(t7, record):
    output, _ = record(t7.port, "--seconds", 0.5, "--format", "json").communicate(timeout=60)
    summary = json.loads(output)
    assert (summary["meter"], summary["mean_w"]) == ("LabJack T7", pytest.approx(3))
    assert summary["resolution_w"] == pytest.approx(0.2 / 65536 / 0.02 * 5, rel=0.01)
    assert t7.written == {
        40000: words(10),
        41000: [199],
        41500: [0],
        40004: words(0.1),
        41002: [3],
        41502: [0],
    }


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_survives_a_dropped_connection_and_marks_the_gap(t7, record, tmp_path, ending):
    log, process = tmp_path / "log.csv", record(t7.port)
    wait_for(log, "0.600000", 5)
    t7.stop()
    wait_for(log, "gap: no answer")
    t7.drop_v = 0.016
    t7.start()
    wait_for(log, "0.800000", 5)
    process.send_signal(ending)
    output, progress = process.communicate(timeout=60)

    assert process.returncode == 0
    assert "Mean power" in output and "reads again" in progress
    assert t7.written[40004] == words(0.1)
    trace = read_log(log).trace
    assert not trace.joined[(trace.watts < 3.5).sum() - 1]


def test_a_killed_recorder_leaves_its_samples(t7, record, tmp_path):
    process = record(t7.port)
    wait_for(tmp_path / "log.csv", "0.600000", 5)
    process.kill()
    process.wait()
    assert read_log(tmp_path / "log.csv").samples >= 5


def test_a_current_beyond_the_range_is_no_reading(t7, record, tmp_path):
    record(t7.port)
    wait_for(tmp_path / "log.csv", "0.600000")
    t7.drop_v = 0.105
    wait_for(tmp_path / "log.csv", ",,,gap: the current is beyond the range of 5 A")
    assert ",5.250000," not in (tmp_path / "log.csv").read_text()


def refusal(process):
    output, message = process.communicate(timeout=60)
    assert (process.returncode, output) == (2, "")
    return message


def test_another_device_is_not_written_to(t7, record, tmp_path):
    t7.stop()
    t7.product = 4.0
    t7.start()
    assert "not a T7" in refusal(record(t7.port))
    assert not t7.written and not (tmp_path / "log.csv").exists()


def test_no_meter(record, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "no answer" in refusal(record(deaf.getsockname()[1]))
    assert not (tmp_path / "log.csv").exists()


def test_a_log_is_never_overwritten(t7, record, tmp_path):
    (tmp_path / "log.csv").write_text("precious")
    assert "exists already" in refusal(record(t7.port))
    assert (tmp_path / "log.csv").read_text() == "precious"


def test_impossible_wiring(t7, record):
    assert "must be even" in refusal(record(t7.port, "--shunt-channel", 3))
    assert "one of the shunt's" in refusal(record(t7.port, "--supply-channel", 3))
