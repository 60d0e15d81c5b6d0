"""The code that is sent to a device, and what it needs of the device's Python."""

import ast
import sys
from functools import cache
from pathlib import Path

from ctbench.targets import device_side

_WORKLOADS_LIBRARIES = ("jeepney", "serial")
# What the receiver and the workloads' libraries import, and what is run with `python -m`.
_FURTHER_MODULES = "array compileall encodings.idna runpy selectors string tarfile tempfile termios"


def files(with_libraries: bool) -> dict[str, Path]:
    packages = {"ctbench": device_side.files("ctbench", device_side.AGENT)}
    if with_libraries:
        packages |= {name: device_side.files(name) for name in _WORKLOADS_LIBRARIES}
    return {f"{top}/{name}": file for top, own in packages.items() for name, file in own.items()}


@cache
def standard_modules() -> list[str]:
    """Those imported inside functions too, which a measurement reaches late."""
    names = set(_FURTHER_MODULES.split())
    sources = (file for file in files(with_libraries=False).values() if file.suffix == ".py")
    for node in (node for file in sources for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return sorted(name for name in names if name.partition(".")[0] in sys.stdlib_module_names)
