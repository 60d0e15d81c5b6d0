"""A Docker-like daemon of ctbench's own, with its own store and socket, beside the owner's."""

import json
import shlex
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines._private import PrivateStore
from ctbench.formats.engines import EngineSpec

_UNIT = """[Unit]
PartOf=ctbench.slice
{needs}
[Service]
Type=notify
ExecStart={command}
TimeoutStartSec=0
Restart=always
RestartSec=2
Delegate=yes
KillMode=process
TasksMax=infinity
LimitNOFILE=1048576
OOMScoreAdjust=-500
"""


def unit(name: str) -> str:
    return f"ctbench-{name}.service"


def api_socket(name: str) -> Path:
    return paths.RUNTIME / name / "socket"


def install(private: PrivateStore, spec: EngineSpec, daemon: str, with_containerd: bool) -> None:
    """Writes its settings, its units and a wrapper for its client."""
    folder = paths.RUNTIME / spec.name
    folder.mkdir(exist_ok=True)
    file = private.settings / spec.client / "daemon.json"
    settings = json.loads(file.read_bytes()) | {
        "data-root": str(private.stores / spec.name),
        "exec-root": str(folder),
        "pidfile": str(folder / "pid"),
        "hosts": [f"unix://{api_socket(spec.name)}"],
        "bridge": private.make_spare_bridge(),
    }
    file.write_text(json.dumps(settings))
    command, needs = [*private.sandboxed(daemon), f"--config-file={file}"], ""
    if with_containerd:
        command.append(f"--containerd={_install_containerd(private)}")
        needs = f"Wants={unit('containerd')}\nAfter={unit('containerd')}"
    private.write_units({unit(spec.name): _UNIT.format(needs=needs, command=shlex.join(command))})
    options = (f"--host=unix://{api_socket(spec.name)}", f"--config={folder}/client")
    private.wrap(spec.client, private.installed(spec.client), *options)


def _install_containerd(private: PrivateStore) -> str:
    """Returns its socket."""
    folder = paths.RUNTIME / "containerd"
    command = (
        *private.sandboxed("containerd"),
        f"--config={private.settings}/containerd/config.toml",
        *(f"--root={private.stores}/containerd", f"--state={folder}", f"--address={folder}/socket"),
    )
    private.write_units({unit("containerd"): _UNIT.format(needs="", command=shlex.join(command))})
    return f"{folder}/socket"
