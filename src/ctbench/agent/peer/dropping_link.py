"""A link between the device and its update server that drops once, after so many bytes."""

import select
import socket
import threading
import time
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from ctbench.agent.peer.wire import Wire
from ctbench.workloads.tally import Tally

_PIECE = 1 << 16
_LOOK_SECONDS = 0.5


class DroppingLink:
    """While it is down, every connection ends at once. `drops` counts when it went down."""

    def __init__(self, wire: Wire, after_bytes: int, down_seconds: float, drops: Tally) -> None:
        self._wire, self._after_bytes, self._down_seconds = wire, after_bytes, down_seconds
        self._drops, self._passed, self._lock = drops, 0, threading.Lock()

    def before(self, handler: type[BaseRequestHandler]) -> type[BaseRequestHandler]:
        """A handler that passes each connection over this link to that one."""
        far_end, relay = ThreadingTCPServer(("127.0.0.1", 0), handler), self._relay
        far_end.daemon_threads = True
        far_end.handle_error = lambda *_: None  # type: ignore[method-assign]  # A drop breaks pipes.
        threading.Thread(target=far_end.serve_forever, args=(3600,), daemon=True).start()

        class Relay(BaseRequestHandler):
            def handle(self) -> None:
                with socket.create_connection(far_end.socket.getsockname()) as server:
                    relay(self.request, server)
                with suppress(OSError):  # Closing would not do: the count holds a copy.
                    self.request.shutdown(socket.SHUT_RDWR)

        return Relay

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        other = {client: server, server: client}
        for end in other:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while server in other and not self._is_down():
                for end in select.select([*other], [], [], _LOOK_SECONDS)[0]:
                    if not (piece := end.recv(_PIECE)):
                        other.pop(end).shutdown(socket.SHUT_WR)
                        continue
                    allowed = self._allowed(len(piece))
                    other[end].sendall(piece[:allowed])
                    if allowed < len(piece):
                        return

    def _allowed(self, size: int) -> int:
        with self._lock:
            if self._drops.count.total:
                return 0 if self._is_down() else size
            room = max(0, self._after_bytes - self._passed - self._wire.headers())
            self._passed += size
            if room < size:
                self._drops.add()
            return min(room, size)

    def _is_down(self) -> bool:
        drop = self._drops.count
        return bool(drop.total) and time.monotonic() < drop.first_s + self._down_seconds
