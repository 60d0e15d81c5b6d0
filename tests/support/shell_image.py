"""An image that runs in the guest: this computer's `sh` and `sleep`, with their libraries."""

import re
import shutil
import subprocess
from pathlib import Path

from support.archives import Image, member

from ctbench.targets.demo import host

ARCHITECTURE = host.architecture().debian


def made(*layers, programs=(), **run):
    sources = {f"/bin/{name}": shutil.which(name) for name in ("sh", "sleep", *programs)}
    listing = subprocess.check_output(["ldd", *sources.values()], text=True)
    sources |= {library: library for library in re.findall(r"(/\S+) \(0x", listing)}
    files = [member(n[1:], Path(source).read_bytes(), mode=0o755) for n, source in sources.items()]
    return Image(files, *layers, architecture=ARCHITECTURE, **run)
