"""A stack as ctbench runs it under Docker, beside the real `docker compose up`, in one guest.

Usage: python benchmarks/compose_up.py FOLDER DOCKER_IMAGE COMPOSE_FOR_ARM64

Make the images of examples/gateway for arm64 first. Compose's program is a file of Debian 13's
package docker-compose:arm64. Each way runs under the load, after a restart of Docker.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples/gateway"
ON_DEVICE = Path("/opt/gateway")
WARMUP_SECONDS, SECONDS = 10, 20
MARK = "ctbench: row "
UNIT = f"""[Service]
ExecStart=
ExecStart=python3 {ON_DEVICE}/compose_up.py
WatchdogSec=0
"""


def on_host(folder: Path, source: Path, compose: Path) -> None:
    from ctbench.cards import image
    from ctbench.targets.demo import overlay

    folder.mkdir(parents=True, exist_ok=True)
    card = folder / "docker.img"
    image.unpack(source, card)
    project = ("compose.yaml", "mosquitto.conf", "bridge/bridge.py")
    given = {name: EXAMPLE / name for name in project}
    given |= {f"images/{file.name}": file for file in (EXAMPLE / "images").iterdir()}
    given |= {"docker-compose": compose, "compose_up.py": Path(__file__)}
    files: overlay.Overlay = {
        f"{ON_DEVICE}/{name}": one.read_bytes() for name, one in given.items()
    }
    files["/etc/systemd/system/ctbench-agent.service.d/beside.conf"] = UNIT.encode()
    overlay.apply(files, card, image.partitions(card)[1].start)
    # It ends with a complaint, since this guest saves no results.
    boot = ("qemu", card, "-o", folder, "--plan", EXAMPLE / "ctbench.toml")
    subprocess.run([sys.executable, "-m", "ctbench", *boot], stderr=subprocess.DEVNULL)
    card.unlink()
    for line in (folder / "docker.console.log").read_text(errors="replace").splitlines():
        if MARK in line:
            print(line.partition(MARK)[2])


def on_device() -> None:
    from ctbench.agent import engines, paths
    from ctbench.agent.bench import Bench
    from ctbench.agent.commands import Commands
    from ctbench.agent.instruments.gauges import Gauges
    from ctbench.agent.services import applications, peers
    from ctbench.agent.services.payload import Payload
    from ctbench.agent.windows import window
    from ctbench.agent.windows.sampler import Sampler
    from ctbench.formats import planning
    from ctbench.formats.apps import stacks

    plan, commands = planning.load_from_card(paths.CARD), Commands(300)
    engine = engines.load("docker")(commands)
    bench = Bench(plan, engine, commands, Gauges(), Sampler(), None)
    paths.RUNTIME.mkdir(exist_ok=True)
    engine.prepare()
    engine.prepare_bridge()
    engine.take_in_stack(paths.CARD / stacks.IMAGES, stacks.read(paths.CARD).layers)
    Payload(engine, commands, plan).unpack_loads()
    for archive in (ON_DEVICE / "images").iterdir():
        commands.run("docker", "load", f"--input={archive}")
    (ON_DEVICE / "docker-compose").chmod(0o755)
    compose = (ON_DEVICE / "docker-compose", f"--project-directory={ON_DEVICE}")

    @contextmanager
    def by_compose():
        commands.run(*compose, "up", "--detach", "--wait", "--pull=never")
        with peers.serving(commands, *applications.RunningApplication(bench).load_options()):
            yield
        commands.run(*compose, "down", "--volumes", "--timeout=0")

    def by_ctbench():
        return applications.running(bench, warm_up=False)

    def count():
        return {"served": peers.total("load_bridge")}

    def programs():
        names = commands.run("docker", "ps", "--quiet").split()
        described = json.loads(commands.run("docker", "inspect", *names))
        for one in sorted(described, key=lambda one: one["State"]["StartedAt"]):
            state, limits = one["State"], one["HostConfig"]
            status = Path(f"/proc/{state['Pid']}/status").read_text()
            yield {
                "command": [one["Path"], *one["Args"]],
                "user": status.partition("Uid:")[2].split()[0],
                "health": state.get("Health", {}).get("Status"),
                "mounts": sorted((m["Destination"], m["RW"]) for m in one["Mounts"]),
                "ports": {p: to[0]["HostPort"] for p, to in (limits["PortBindings"] or {}).items()},
                "memory": limits["Memory"],
            }

    for way in (by_ctbench, by_compose):
        print(f"ctbench: {way.__name__}", flush=True)
        commands.run("systemctl", "restart", *reversed(engine.units))
        os.sync()
        Path("/proc/sys/vm/drop_caches").write_text("3")
        with way():
            time.sleep(WARMUP_SECONDS)
            seen = window.observe(bench, "application", SECONDS, count)
            running = [*programs()]
        values, served = seen.reading["values"], seen.work["served"]
        row = {
            "way": way.__name__,
            "memory_mib": values["application.memory_corrected"]["value"],
            "served_a_second": round(served / seen.seconds, 2),
            "cpu_ms_each": round(1000 * seen.busy_seconds / served, 2),
        }
        print(
            MARK + json.dumps(row),
            *(MARK + json.dumps(one) for one in running),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__" and Path(__file__).parent == ON_DEVICE:
    try:
        on_device()
    finally:
        print("ctbench: finished: done", flush=True)
        subprocess.run(["systemctl", "--no-block", "poweroff"])
elif __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    on_host(*map(Path, sys.argv[1:]))
