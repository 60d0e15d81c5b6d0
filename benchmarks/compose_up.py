"""A stack as ctbench runs it under Docker, beside the real `docker compose up`, in one guest.

Usage: python benchmarks/compose_up.py FOLDER PLAN COMPOSE_PROGRAM

PLAN is such as examples/telemetry/ctbench.toml, with its images made for this computer's processor.
COMPOSE_PROGRAM is the file docker-compose, version 2.24 or later. The guest is the demo's, and its
log goes into FOLDER. Each way runs under the load, after a restart of Docker.
"""

import json
import os
import subprocess
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

ON_DEVICE = Path("/opt/project")
WARMUP_SECONDS, SECONDS = 3, 15
SETTINGS = ("Memory", "ReadonlyRootfs", "SecurityOpt", "GroupAdd", "Sysctls", "Ulimits", "ShmSize")
MARK = "ctbench: row "
UNIT = f"""[Service]
ExecStart=
ExecStart=python3 {ON_DEVICE}/compose_up.py
WatchdogSec=0
"""


def on_host(folder: Path, plan_file: Path, compose: Path) -> None:
    from ctbench.applications import preparation
    from ctbench.formats import planning
    from ctbench.hostutil.progress import ProgressLog
    from ctbench.targets.demo import base, guests, host, overlay
    from ctbench.targets.protocol import Timeouts

    plan, project = planning.load(str(plan_file)), plan_file.parent
    given = {f"images/{one.name}": one for one in (project / "images").iterdir()}
    given |= {str(one.relative_to(project)): one for one in project.rglob("*") if one.is_file()}
    given |= {"docker-compose": compose, "compose_up.py": Path(__file__)}
    files = overlay.agent() | {f"{ON_DEVICE}/{n}": one.read_bytes() for n, one in given.items()}
    files["/etc/systemd/system/ctbench-agent.service.d/beside.conf"] = UNIT.encode()
    with ProgressLog() as progress_log:
        system = base.ensure(base.cached(), progress_log)
    factory = guests.GuestFactory(system, system.machine(kvm=False), folder, counted=True)
    with preparation.prepared(plan, host.architecture().debian, print) as prepared:
        factory.make_card("docker", plan.text, files, applications=prepared)
    guest = factory.guest("docker", folder / "docker.console.log")
    with guest.run(Timeouts(first_line=1800)) as running:
        while not running.outcome:
            time.sleep(1)
            running.poll()
    guest.disk.unlink()
    for line in guest.log.read_text(errors="replace").splitlines():
        if MARK in line:
            print(line.partition(MARK)[2])


def on_device() -> None:
    from ctbench.agent import engines, paths
    from ctbench.agent.bench import Bench
    from ctbench.agent.commands import Commands
    from ctbench.agent.instruments.gauges import Gauges
    from ctbench.agent.services import applications, devices, peers
    from ctbench.agent.services.payload import Payload
    from ctbench.agent.windows import window
    from ctbench.agent.windows.sampler import Sampler
    from ctbench.formats import planning
    from ctbench.formats.apps import stacks
    from ctbench.formats.apps.applications import STAND_INS, services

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
    os.environ.setdefault("HOME", "/root")

    def prepare_host() -> None:
        """What the device's owner would have done: make the data folders, and connect the ports."""
        model = json.loads(commands.run(*compose, "config", "--format=json"))["services"]
        mounts = (one for service in model.values() for one in service.get("volumes", ()))
        for source in (Path(one["source"]) for one in mounts if one["type"] == "bind"):
            if not source.exists() and source.parent != Path("/etc"):
                source.mkdir(parents=True)
                source.chmod(0o777)
        # A pseudo-terminal opens only as a mount, not as a device.
        lines = ["services:"]
        for name, one in applications.RunningApplication(bench).containers.items():
            if one.service.devices:
                volumes = json.dumps([f"{node}:{inside}" for node, inside in one.nodes])
                lines.append(f"  {name}: {{devices: !reset [], volumes: {volumes}}}")
        if lines[1:]:
            (ON_DEVICE / "compose.override.yaml").write_text("\n".join(lines))

    @contextmanager
    def by_compose():
        with devices.providing(services(plan), plan[STAND_INS]):
            prepare_host()
            commands.run(*compose, "up", "--detach", "--wait", "--pull=never")
            with peers.serving(commands, *applications.RunningApplication(bench).load_options()):
                yield
            commands.run(*compose, "down", "--volumes", "--timeout=0")

    def by_ctbench():
        return applications.running(bench, warm_up=False)

    def count():
        return {
            "served": sum(peers.total(f"load_{one.name}") for one in services(plan) if one.load)
        }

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
                "addresses": [n["IPAddress"] for n in one["NetworkSettings"]["Networks"].values()],
                "stop_signal": one["Config"].get("StopSignal"),
                **{key: limits.get(key) for key in SETTINGS if limits.get(key)},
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
    except Exception:
        traceback.print_exc(file=sys.stdout)
    finally:
        print("ctbench: finished: done", flush=True)
        subprocess.run(["systemctl", "--no-block", "poweroff"])
elif __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    on_host(*map(Path, sys.argv[1:]))
