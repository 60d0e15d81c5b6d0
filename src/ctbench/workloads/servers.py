"""Becomes Apache or MariaDB, with a configuration of its own in an empty folder."""

import os
import shutil
import sys
from pathlib import Path

from ctbench.workloads.protocol import DATABASE, NOBODY

_PAGE_BYTES = 10_000
# Where OpenEmbedded and Debian keep them.
_APACHES = {"httpd": "/usr/libexec/apache2/modules", "apache2": "/usr/lib/apache2/modules"}
# OpenEmbedded builds no other MPM. One that has no file is built in.
_MODULES = ("mpm_prefork", "authz_core", "unixd")
PROGRAMS = {"apache": tuple(_APACHES), "mariadb": ("mariadbd",)}


def apache(program: str, address: str, port: str, folder: Path) -> list[str]:
    (folder / "index.html").write_text("x" * _PAGE_BYTES)
    modules = [Path(_APACHES[program], f"mod_{name}.so") for name in _MODULES]
    lines = [f"LoadModule {one.stem[4:]}_module {one}" for one in modules if one.exists()]
    lines += [f"Listen {address}:{port}", "ServerName ctbench", f"DocumentRoot {folder}"]
    lines += [f"User #{NOBODY}", f"Group #{NOBODY}", f"DefaultRuntimeDir {folder}"]
    lines += [f"PidFile {folder}/apache.pid", f"ErrorLog {folder}/apache.log"]
    (folder / "apache.conf").write_text("\n".join(lines) + "\n")
    return [program, "-DFOREGROUND", "-d", str(folder), "-f", str(folder / "apache.conf")]


def mariadb(program: str, address: str, port: str, folder: Path) -> list[str]:
    """Without grant tables it needs no installation, and a database is just a folder."""
    (folder / "data" / DATABASE).mkdir(parents=True)
    return [
        *(program, "--no-defaults", "--skip-grant-tables", "--skip-name-resolve", "--user=root"),
        *(f"--datadir={folder}/data", f"--socket={folder}/socket", f"--tmpdir={folder}"),
        *(f"--bind-address={address}", f"--port={port}"),
    ]


def main() -> None:
    server, *arguments = sys.argv[1:]
    program = next(filter(shutil.which, PROGRAMS[server]), None)
    if not program:
        sys.exit(f"{server} is not in the payload")
    if arguments:  # With none, it only says whether the server is there.
        address, port, folder = arguments
        command = {"apache": apache, "mariadb": mariadb}[server](
            program, address, port, Path(folder)
        )
        os.execvp(program, command)


if __name__ == "__main__":
    main()
