"""Where updates come from: one folder, by HTTP and by rsync, on the device's loopback alone."""

import socket
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from socketserver import BaseRequestHandler

from ctbench.agent.peer import downloads
from ctbench.agent.peer.dropping_link import DroppingLink
from ctbench.agent.peer.wire import CountedServer, Wire
from ctbench.formats.faults import LINK_DOWN_SECONDS
from ctbench.formats.suites.update import COUNT_SOCKET, HTTP, LINK_DROPS, RSYNC, RSYNC_MODULE
from ctbench.workloads.tally import Tally


def from_folder(folder: Path, tallies: Path, drop_at: int = 0) -> list[Callable[[], object]]:
    """Whoever connects to the socket among the `tallies` is told the bytes so far.

    The link drops once after `drop_at` bytes, unless that is 0.
    """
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

    handlers: dict[tuple[str, int], type[BaseRequestHandler]]
    handlers = {HTTP: downloads.handler_for(folder), RSYNC: Rsync}
    if drop_at:
        link = DroppingLink(wire, drop_at, LINK_DOWN_SECONDS, Tally(tallies, LINK_DROPS))
        handlers = {address: link.before(handler) for address, handler in handlers.items()}
    servers = [CountedServer(address, handler, wire) for address, handler in handlers.items()]
    return [tell, *(partial(server.serve_forever, 3600) for server in servers)]
