"""Makes a payload from this system's Python, where no image brought one.

It is laid out below /usr whatever the Python's own prefix, since that is all Flatpak takes.
"""

import importlib.util
import os
import re
import shutil
import sys
import sysconfig
import tarfile
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed

_LIBRARIES = ("jeepney", "serial", "ctbench.workloads")
_TOOLS = """ab apache2 bonnie++ ctbench-stream grep iperf3 mariadbd mbw mkdir netperf sysbench"""
_TOOLS_FOLDERS = "/usr/lib/apache2/modules /usr/share/mariadb /usr/share/sysbench"
_LIST_IMPORTS = """
import sys, ctypes, encodings.idna, locale, runpy, shutil
from ctbench.workloads import dose, runner, serial_logger, tcp_client, tcp_server
print(*sys.modules)
"""
_UNUSED = shutil.ignore_patterns(
    *("__pycache__", "config-*", "dist-packages", "site-packages", "sitecustomize.py"),
    *("ensurepip", "idlelib", "lib2to3", "pydoc_data", "test", "tests", "*tkinter*", "turtle*"),
    *("asyncio", "concurrent", "multiprocessing", "unittest", "venv", "xmlrpc", "_test*"),
    *("*curses*", "*dbm*", "*sqlite3*", "readline*", "_pyrepl"),
)


def make(archive: Path, commands: Commands) -> None:
    root = archive.with_suffix("")
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("dev", "etc", "proc", "run", "sys", "tmp", "var", "usr/bin", "usr/lib64"):
        (root / folder).mkdir(parents=True)
    for folder in ("bin", "lib", "lib64"):
        (root / folder).symlink_to(f"usr/{folder}")
    (root / "var/run").symlink_to("../run")

    stdlib = Path(sysconfig.get_path("stdlib"))
    modules = root / "usr" / stdlib.relative_to(sys.base_prefix)
    shutil.copy(sys.executable, root / "usr/bin/python3")
    shutil.copytree(stdlib, modules, ignore=_UNUSED)
    for name in _LIBRARIES:
        shutil.copytree(_package_folder(name), modules.joinpath(*name.split(".")), ignore=_UNUSED)
    programs = [Path(sys.executable), *modules.glob("lib-dynload/*.so"), *_copy_tools(root)]
    _copy_shared_libraries(programs, root, commands)

    _compile_what_runs(modules, root, commands)

    unfinished = archive.with_suffix(".part")
    with tarfile.open(unfinished, "w") as tar:
        tar.add(root, ".", filter=_without_time_and_owner)
    os.sync()
    unfinished.rename(archive)
    shutil.rmtree(root)


def _copy_tools(root: Path) -> list[Path]:
    """The suites' tools, as far as this system has them. Returns all that may need libraries."""
    copies = []
    for tool in filter(None, map(shutil.which, _TOOLS.split())):
        copies.append(Path(shutil.copy(tool, root / "usr/bin")))
    for folder in filter(Path.exists, map(Path, _TOOLS_FOLDERS.split())):
        copies += Path(shutil.copytree(folder, root / folder.relative_to("/"))).rglob("*.so")
    return copies


def _package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if not spec or not spec.origin:
        raise StepFailed.own("missing-program", "install the Python packages jeepney and pyserial")
    return Path(spec.origin).parent


def _compile_what_runs(modules: Path, root: Path, commands: Commands) -> None:
    """All of it would take minutes under emulation. Unchecked, it survives OSTree's file times."""
    names = commands.run(sys.executable, "-c", _LIST_IMPORTS).split()
    stems = (modules.joinpath(*name.split(".")) for name in names)
    files = (file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py"))
    options = ("-q", "--invalidation-mode=unchecked-hash", "-s", str(root), "-p", "/")
    commands.run(
        sys.executable, "-m", "compileall", *options, *filter(Path.exists, files), patience=5
    )


def _copy_shared_libraries(programs: list[Path], root: Path, commands: Commands) -> None:
    listing = commands.run("ldd", *programs, check=False)  # It fails for a script among them.
    libraries = {Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}
    searched = next(
        (path.parent for path in libraries if path.name.startswith("libc.")), Path("/lib")
    )
    for library in libraries:
        # The loader must be where programs name it; all else goes where it looks with no cache.
        folder = library.parent if library.name.startswith("ld-") else searched
        target = root / folder.relative_to("/")
        target.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, target)


def _without_time_and_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """So that one system always makes the same digest."""
    member.mtime = member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
