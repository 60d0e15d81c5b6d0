"""Where updates come from: one folder, by HTTP and by rsync, on the device's loopback alone."""

import socket
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from socketserver import BaseRequestHandler

from ctbench.agent.peer import downloads
from ctbench.agent.peer.wire import CountedServer, Wire
from ctbench.formats.suites.update import COUNT_SOCKET, HTTP, RSYNC, RSYNC_MODULE


def from_folder(folder: Path, tallies: Path) -> list[Callable[[], object]]:
    """Whoever connects to the socket among the `tallies` is told the bytes so far."""
    wire, settings = Wire(), tallies / "rsyncd.conf"
    settings.write_text(
        f"log file = /dev/null\nreverse lookup = no\n[{RSYNC_MODULE}]\npath = {folder}\n"
        "uid = 0\ngid = 0\nnumeric ids = yes\nuse chroot = yes\nmunge symlinks = no\n"
    )

    class Rsync(BaseRequestHandler):
        def handle(self) -> None:
            # Given a socket, it serves that one connection.
            command = ("rsync", "--daemon", f"--config={settings}")
            subprocess.run(command, stdin=self.request, stdout=self.request, check=False)

    listener = socket.create_server(str(tallies / COUNT_SOCKET), family=socket.AF_UNIX)

    def tell() -> None:
        while True:
            with listener.accept()[0] as asker:
                asker.sendall(b"%d" % wire.total())

    servers = [
        CountedServer(HTTP, downloads.handler_for(folder), wire),
        CountedServer(RSYNC, Rsync, wire),
    ]
    return [tell, *(partial(server.serve_forever, 3600) for server in servers)]
