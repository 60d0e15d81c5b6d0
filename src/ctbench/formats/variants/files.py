"""The configuration files that make a system run a variant, for the agent and for a product."""

import json
import tomllib
from collections.abc import Callable, Sequence

from ctbench.formats.engines import engine_specs
from ctbench.formats.variants import Document, Variant, documents

UNITS = "/etc/systemd/system"
ZRAM_UNIT = "zram-swap.service"
# The last by name wins.
JOURNAL = "/etc/systemd/journald.conf.d/zz-persistent.conf"
ENVIRONMENT = "environment.conf"

# A new device, since zram0 may be in use.
_ZRAM = """[Unit]
Description=Compressed swap in RAM

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=-modprobe zram num_devices=0
ExecStart=sh -ec 'n=$$(cat /sys/class/zram-control/hot_add); \\
    echo {mib}M > /sys/block/zram$$n/disksize; mkswap /dev/zram$$n; swapon /dev/zram$$n'

[Install]
WantedBy=multi-user.target
"""


def configuration_files(
    variant: Variant, existing: Callable[[str], str] = lambda path: ""
) -> dict[str, str]:
    """Whole files, by their absolute paths. `existing` gives a file's present text, or ""."""
    units = engine_specs()[variant.engine].units
    return engine_files(variant, existing) | system_files(variant, units)


def engine_files(variant: Variant, existing: Callable[[str], str]) -> dict[str, str]:
    """The variant's keys are laid over those that each file has."""
    files, tuning = {}, engine_specs()[variant.engine].tuning
    for path, keys in tuning.files(variant).items():
        if keys:
            below = parsed(path, existing(path)) or tuning.new_files.get(path, {})
            whole = documents.merged(below, keys)
            is_json = path.endswith(".json")
            files[path] = json.dumps(whole, indent=2) + "\n" if is_json else documents.toml(whole)
    return files


def parsed(path: str, text: str) -> Document:
    return dict(json.loads(text.strip() or "{}") if path.endswith(".json") else tomllib.loads(text))


def system_files(variant: Variant, units: Sequence[str]) -> dict[str, str]:
    """systemd's. `units` are the engine's daemons."""
    text = environment_drop_in(variant)
    files = {f"{UNITS}/{unit}.d/{ENVIRONMENT}": text for unit in units if text}
    if variant.zram_mib:
        files[f"{UNITS}/{ZRAM_UNIT}"] = _ZRAM.format(mib=variant.zram_mib)
    if variant.persistent_journal:
        files[JOURNAL] = "[Journal]\nStorage=persistent\n"
    return files


def environment_drop_in(variant: Variant) -> str:
    pairs = map("=".join, variant.environment.items())
    lines = [f'Environment="{_escaped(pair)}"\n' for pair in pairs]
    return "".join(["[Service]\n", *lines]) if lines else ""


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
