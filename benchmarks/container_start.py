"""The start-up suite's timer against `hyperfine -N`, for the same command.

Usage: python benchmarks/container_start.py [RUNS]
"""

import json
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import threading

from ctbench.agent.services import connections


def probe_command(server: socket.socket) -> list[str]:
    return [sys.executable, "-m", "ctbench.workloads.knock", *map(str, server.getsockname())]


def ours(runs: int) -> list[float]:
    times = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        for _ in range(runs):
            started: list[subprocess.Popen[bytes]] = []
            seconds = connections.timed(
                server, lambda s=started: s.append(subprocess.Popen(probe_command(server))), 10
            )
            server.accept()[0].close()
            started[0].wait()
            times.append(seconds)
    return times


def hyperfines(runs: int) -> list[float]:
    def dismiss(server: socket.socket) -> None:
        for _ in range(runs):
            server.accept()[0].close()

    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.NamedTemporaryFile() as out:
        threading.Thread(target=dismiss, args=(server,)).start()
        options = ["-N", f"--runs={runs}", f"--export-json={out.name}"]
        subprocess.run(
            ["hyperfine", *options, shlex.join(probe_command(server))],
            capture_output=True,
            check=True,
        )
        return json.load(out)["results"][0]["times"]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    # In turns, so that a busy spell falls on both.
    pairs = [(ours(runs // 10), hyperfines(runs // 10)) for _ in range(10)]
    mine, theirs = (statistics.median(t for pair in pairs for t in pair[n]) for n in (0, 1))
    print(
        f"timer {1000 * mine:.2f} ms, hyperfine {1000 * theirs:.2f} ms, ratio {mine / theirs:.2f}"
    )
