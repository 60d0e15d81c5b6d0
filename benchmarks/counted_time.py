"""How well CPU cost repeats on a counted clock, beside the host's; and what it can tell apart.

Usage: python benchmarks/counted_time.py repeat FOLDER counted|host idle|loaded IMAGE...
       python benchmarks/counted_time.py tell FOLDER IMAGE

`repeat` boots each image five times, `loaded` beside a busy loop on each core that other work
leaves free, and then prints all that FOLDER holds.
`tell` runs one server twice as it is, and once made 3 % more costly.
"""

import json
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from ctbench.analysis.model.runs import load_runs

CTBENCH = (sys.executable, "-m", "ctbench")
REPEAT = """
boots = 5
iterations = 1
suites = ["workload"]
workload = {seconds = 10, warmup_seconds = 5, rate = 20}
"""
TELL = """
boots = 3
iterations = 1
suites = ["application"]
applications = {{seconds = 20, warmup_seconds = 5}}

[application.server]
image = "payload"
ready_port = 9999
command = ["/usr/bin/python3", "-c", {server}]
load = ["/usr/bin/python3", "-c", {load}, "{{address}}"]
"""
SERVER = """
import socket
from ctbench.workloads.dose import execute
server = socket.create_server(("", 9999))
while True:
    with server.accept()[0] as client:
        execute({instructions})
        client.send(b"1")
"""
LOAD = """
import sys
from ctbench.workloads import pace, tcp_client
for _ in pace.rounds(20):
    print(tcp_client.fetch_number(sys.argv[1], 9999), flush=True)
"""


def boot(folder: Path, plan: str, *arguments: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plan.toml").write_text(plan)
    options = ("-o", str(folder), "--plan", str(folder / "plan.toml"), "--cpus", "1")
    subprocess.run([*CTBENCH, "qemu", *options, *arguments], check=True)


def boots(folder: Path, metric: str) -> list[tuple[float, str]]:
    records = (record for run in load_runs(folder) for record in run.measurements)
    values = (record["values"][metric] for record in records if metric in record["values"])
    return [(value["value"], value["unit"]) for value in values]


def repeat(folder: Path, clock: str, load: str, *images: str) -> None:
    with ExitStack() as loops:
        spare_cores = (os.cpu_count() or 1) - int(os.getloadavg()[0])
        for _ in range(spare_cores * (load == "loaded")):
            loop = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            loops.enter_context(loop)
            loops.callback(loop.kill)
        if images:
            boot(folder / f"{clock}, {load}", REPEAT, "--clock", clock, *images)
    for engine in sorted(folder.glob("*, */[!.]*/"), key=lambda path: (path.name, path)):
        amounts, units = zip(*boots(engine, "workload.cpu_per_message"), strict=True)
        mean = statistics.mean(amounts)
        spread = 100 * (max(amounts) - min(amounts)) / mean
        print(f"{engine.name:<10}{engine.parent.name:<17}", end="")
        print(f"{mean:8.4f} {units[0]:<15} range {spread:5.2f} % over {len(amounts)} boots")


def tell(folder: Path, image: str) -> None:
    metric = "application.cpu_per_unit"

    def run(name: str, more: int) -> None:
        server = json.dumps(SERVER.format(instructions=2 + more))
        boot(folder / name, TELL.format(server=server, load=json.dumps(LOAD)), image)

    run("before", 0)
    millions = statistics.mean(amount for amount, _ in boots(folder / "before", metric))
    run("unchanged", 0)
    run("costlier", round(0.03 * millions * 1e6))
    for name in ("unchanged", "costlier"):
        sides = (str(folder / name), "--against", str(folder / "before"), "--allow-unlike")
        subprocess.run([*CTBENCH, "compare", *sides, "--metric", metric, "--margin", "1%"])


if __name__ == "__main__":
    {"repeat": repeat, "tell": tell}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
