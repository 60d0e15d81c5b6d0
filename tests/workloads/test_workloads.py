"""The workloads as programs, against `ctbench-peer` on loopback and a D-Bus daemon of their own."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

import pytest

from ctbench.agent.deadlines import wait_for
from ctbench.workloads import tally
from ctbench.workloads.tcp_client import Database


@pytest.fixture
def start():
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen([str(word) for word in command], **options))
        return started[-1]

    yield start
    for process in reversed(started):
        process.kill()
        process.communicate()


def python(module):
    return sys.executable, "-m", f"ctbench.{module}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def reaches(folder, name, total):
    return wait_for(lambda: tally.read(folder, name).total >= total, 60)


@pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="needs dbus-daemon")
def test_the_logger_logs_each_reply_with_the_time(start, tmp_path):
    listen = f"--address=unix:path={tmp_path}/bus"
    bus = start("dbus-daemon", "--session", listen, "--print-address", stdout=subprocess.PIPE)
    env = os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": bus.stdout.readline().decode().strip()}
    port, log, tallies = tmp_path / "port", tmp_path / "log", f"--tallies={tmp_path}"
    start(*python("agent.peer"), "--time-service", f"--simulate-serial={port}", tallies, env=env)
    assert reaches(tmp_path, "peers_ready", 1)
    logger = start(
        *python("workloads.serial_logger"), "--port", port, "--log", log, tallies, env=env
    )
    assert reaches(tmp_path, "logger", 5)

    logger.terminate()
    assert logger.wait() == 0
    lines = log.read_text().splitlines()
    assert [int(line.split()[2]) for line in lines] == list(range(len(lines)))
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ", lines[0])
    assert reaches(tmp_path, "dbus_calls", len(lines))
    assert reaches(tmp_path, "serial_replies", len(lines))


def test_the_peer_command_answers_on_a_port_through_noise(start, tmp_path):
    board, port = os.openpty()  # Stands in for a serial cable.
    start(*python("agent.peer"), "--serial", os.ttyname(port), f"--tallies={tmp_path}")
    assert reaches(tmp_path, "peers_ready", 1)
    os.write(board, b"login:\n\xff\x00SENDDATA\r\n")
    with os.fdopen(board, "rb") as line:
        assert line.readline() == b"00000000\n"


def test_the_peer_command_explains_a_missing_port():
    result = subprocess.run([*python("agent.peer"), "--serial", "/dev/none"], capture_output=True)
    assert result.returncode == 2
    assert b"/dev/none" in result.stderr
    assert b"Traceback" not in result.stderr


@pytest.mark.parametrize("api", [1, 2, 3])
def test_the_client_outwaits_a_missing_sink_and_the_sink_counts(start, tmp_path, api):
    server, sink, tallies = f"--port={free_port()}", free_port(), f"--tallies={tmp_path}"
    start(*python("workloads.tcp_server"), server)
    database = (f"--url=http://127.0.0.1:{sink}", f"--api={api}", "--rate=50")
    start(*python("workloads.tcp_client"), server, *database, tallies)
    assert wait_for(lambda: "database cannot be reached" in tally.trouble(tmp_path, "client"), 60)
    assert tally.read(tmp_path, "client").total == 0

    start(*python("agent.peer"), "--sink=127.0.0.1", f"--sink-port={sink}", tallies)
    assert reaches(tmp_path, "client", 5)
    assert tally.read(tmp_path, "database_writes").total >= 5


@pytest.mark.parametrize(
    ("api", "target", "authorization"),
    [
        (1, "/write?db=a+%26+b", "Token t"),
        (2, "/api/v2/write?org=lab&bucket=a+%26+b", "Token t"),
        (3, "/api/v3/write_lp?db=a+%26+b", "Bearer t"),
    ],
)
def test_each_api_is_spoken_and_a_refusal_is_no_write(api, target, authorization):
    seen = []

    class Refuser(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path, self.headers["Authorization"], body))
            self.send_error(400)

    with HTTPServer(("127.0.0.1", 0), Refuser) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(OSError, match="answered 400"):
            Database(f"http://127.0.0.1:{server.server_port}/", api, "a & b", "lab", "t").write(7)
    assert seen == [(target, authorization, b"data value=7")]


@pytest.mark.skipif(not shutil.which("influxd"), reason="needs influxd (Debian: influxdb)")
def test_a_real_influxdb_stores_what_the_client_writes(start, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    config = tmp_path / "influxdb.conf"
    config.write_text(
        f'reporting-disabled = true\nbind-address = "127.0.0.1:{free_port()}"\n'
        f'[meta]\ndir = "{tmp_path}/meta"\n'
        f'[data]\ndir = "{tmp_path}/data"\nwal-dir = "{tmp_path}/wal"\n'
        f'[http]\nbind-address = "{address}"\n'
    )
    start("influxd", "-config", config, stderr=subprocess.DEVNULL)

    def query(text):
        try:
            return urlopen(f"http://{address}/query", f"db=rpidb&q={text}".encode()).read()
        except OSError:
            return b""

    assert wait_for(lambda: query("SHOW DATABASES"), 60)
    database = Database(f"http://{address}", 1, "rpidb", "", "")
    with pytest.raises(OSError, match=r"404.*database not found"):
        database.write(1)
    query("CREATE DATABASE rpidb")
    database.write(421)
    assert b",421]]" in query("SELECT value FROM data")
