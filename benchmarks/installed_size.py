"""The size of Debian with one engine alone, to set beside the demo's `storage.system`.

    python benchmarks/installed_size.py baseline lxc docker

The demo's engines share one root, and it leaves the others' packages out of the sum. This has
mmdebstrap make a root for each engine, and adds up the 4 KiB blocks of its files and folders.
"""

import math
import subprocess
import sys
import tarfile

from ctbench.targets.demo import base, host
from ctbench.targets.demo.packages import OF_ENGINES

NOT_SYSTEM = ("./boot/", "./tmp/", "./var/cache/", "./var/log/", "./var/tmp/")


def mib_with(engine):
    packages = base.cached().packages - set().union(*OF_ENGINES.values()) | {*OF_ENGINES[engine]}
    command = [
        *("mmdebstrap", "--quiet", "--variant=essential", "--format=tar"),
        f"--include={','.join(packages)}",
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")),
        *(base.SUITE, "-", f"deb [signed-by={host.KEYRING}] {base.MIRROR} {base.SUITE} main"),
    ]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as made,
        tarfile.open(fileobj=made.stdout, mode="r|") as tar,
    ):
        own = (one for one in tar if not one.name.startswith(NOT_SYSTEM))
        blocks = sum(1 if one.isdir() else math.ceil(one.size / 4096) for one in own)
    assert made.returncode == 0
    return blocks / 256


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name:10}{mib_with(name):7.1f} MiB", flush=True)
