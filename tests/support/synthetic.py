"""Synthetic results: made-up figures in the agent's format. Nothing here was measured."""

import random
import zlib

from ctbench.formats.records import encode
from ctbench.formats.results import FORMAT, RECORDS_FILE

# Daemon and helpers in MiB, CPU points, seconds to start, MiB of storage.
COSTS = {
    "baseline": (0, 0, 0, 0, 0),
    "docker": (62, 14, 0.9, 6.5, 185),
    "lxc": (1.5, 3.5, 0.25, 1.2, 42),
    "flatpak": (0, 4, 0.05, 2.4, 21),
    "balena": (38, 9, 0.7, 4.8, 48),
    "podman": (0, 6, 0.5, 3.1, 96),
    "nspawn": (0, 5.5, 0.1, 0.6, 3),
    "incus": (48, 12, 0.6, 7.9, 150),
}
IDENTITY = {"payload": "a1" * 32, "plan": "b2" * 32, "kernel": "6.18.0", "board": "synthetic"}
REALITY = {
    "system": "Synthetic data",
    "model": "no board",
    "cpu": "real",
    "serial_peer": "simulated",
    "database": "simulated",
}


def value(number, unit="MiB", kind="memory", better="lower"):
    return {"unit": unit, "better": better, "kind": kind, "value": round(number, 4)}


def measurement(suite, iteration, values, **more):
    return {"type": "measurement", "suite": suite, "iteration": iteration, "values": values, **more}


def failed(suite, iteration, detail="no replies"):
    return measurement(suite, iteration, {}, failure={"kind": "no-work", "detail": detail})


def write_run(
    root,
    engine,
    counter,
    records,
    *,
    role="measure",
    identity=(),
    reality=(),
    plan=(),
    end="done",
    shootout=None,
    shareable=False,
):
    """Writes `records` between a first record and, unless `end` is None, a last one."""
    boot_id = f"{zlib.crc32(f'{root.name}{engine}{counter}'.encode()):08x}"
    header = {
        "type": "run",
        "format": FORMAT,
        "engine": engine,
        "role": role,
        "counter": counter,
        "boot_id": boot_id,
        "agent": "0.1.0",
        "identity": IDENTITY | dict(identity),
        "reality": REALITY | dict(reality),
        "plan": {"boots": 3, "suites": ["boot", "storage", "idle", "workload"]} | dict(plan),
    }
    header |= {"shootout": shootout} if shootout else {}
    header |= {"shareable": True} if shareable else {}
    last = [{"type": "end", "status": end, "end_s": 3600.0}] if end else []
    folder = root / engine / f"{counter:04}-{boot_id}"
    folder.mkdir(parents=True)
    (folder / RECORDS_FILE).write_bytes(b"".join(map(encode, [header, *records, *last])))
    return folder


def boot_records(engine, seed, *, iterations=4, seconds=20, leak=0.0):
    """One boot's settings and measurements; `leak` is MiB an iteration, held by the helpers."""
    rng = random.Random(f"{engine} {seed}")
    *_, start, size = COSTS.get(engine, COSTS["lxc"])
    sizes = {"system": 210 + size, "store": 39, "total": 249 + size}
    first = value(11 + start + rng.gauss(0, 0.25), "s", "time")
    settings = {"governor": "performance"}
    if engine != "baseline":
        settings |= {"version": "1.0", "network": "bridge"}
    records = [
        {"type": "settings", "settings": settings},
        measurement("boot", 1, {"boot.first_message": first}),
        measurement(
            "storage", 1, {f"storage.{k}": value(v, kind="storage") for k, v in sizes.items()}
        ),
    ]
    level, clock = (rng.gauss(0, 0.5), rng.gauss(0, 0.1)), 30.0
    for phase in ("idle", "workload"):
        for iteration in range(1, iterations + 1):
            window = [clock, clock + seconds]
            records.append(_window(rng, engine, phase, iteration, level, window, leak))
            clock += seconds + 10
    return records


def write_results(root, engines=("baseline", "docker", "lxc"), boots=3, *, leaks=(), **options):
    """A set-up run and `boots` measuring runs of each engine. Returns `root`.

    `iterations` and `seconds` go to boot_records, other options to write_run.
    """
    shape = {key: options.pop(key) for key in ("iterations", "seconds") if key in options}
    for engine in engines:
        intake = measurement("setup", 1, {"setup.intake": value(3.0 + len(engine), "s", "time")})
        write_run(root, engine, 1, [intake], role="setup", **options)
        for boot in range(boots):
            records = boot_records(engine, boot, leak=dict(leaks).get(engine, 0), **shape)
            write_run(root, engine, boot + 2, records, **options)
    return root


def _window(rng, engine, phase, iteration, level, window, leak):
    daemon, helpers, cpu_cost, *_ = COSTS.get(engine, COSTS["lxc"])
    busy, seconds = phase == "workload", int(window[1] - window[0])
    owners = {
        "daemon": daemon,
        "helpers": busy * (helpers + leak * iteration),
        "workloads": busy * 24,
        "peers": busy * 9,
        "agent": 11,
        "system": 18 + level[0],
        "tmpfs": 1.2,
        "kernel": 21 + helpers / 5,
    }
    memory = 0.85 * sum(owners.values()) + rng.gauss(0, 0.15)
    percpu = rng.uniform(8, 16)
    cpu = 8 + cpu_cost + level[1] + rng.gauss(0, 0.08) if busy else 0.3 + daemon / 200
    values = {
        "cpu": value(cpu, "%", "cpu"),
        "cpu_apart": value(rng.gauss(0.8, 0.02), "%", "cpu"),
        "memory_used": value(memory + percpu),
        "memory_corrected": value(memory),
        "flash_written": value(busy * rng.gauss(420 + 2 * daemon, 12), "KiB", "writes"),
    } | {f"memory.{owner}": value(size) for owner, size in owners.items()}
    if busy:
        values["messages"] = value(rng.gauss(60, 0.05), "1/s", "rate", "higher")
        values["cpu_per_message"] = value(cpu * 40 / 60, "ms", "cpu")

    def around(mean, spread):
        return [round(max(0, rng.gauss(mean, spread)), 2) for _ in range(seconds)]

    series = {
        "time_s": [window[0] + second + 1 for second in range(seconds)],
        "cpu_percent": around(cpu, cpu / 12),
        "memory_used_mib": around(memory + percpu, 1),
        "memory_corrected_mib": around(memory, 0.2),
        "percpu_free_mib": around(percpu, 1),
        "celsius": around(52, 0.4),
        "mhz": [1500] * seconds,
    }
    raw = {
        "meminfo": {f"Field{number}": rng.randrange(10**6) for number in range(50)},
        "processes": [{"name": f"p{pid}", "pss_kib": rng.randrange(9000)} for pid in range(25)],
    }
    named = {f"{phase}.{name}": each for name, each in values.items()}
    return measurement(phase, iteration, named, window_s=window, series=series, raw=raw)
