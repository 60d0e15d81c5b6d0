"""Counts what a server's connections put on the wire, with the headers of TCP and IP."""

import socket
import struct
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

# Of Linux's struct tcp_info: bytes acknowledged and received, and segments out and in.
_COUNTS = struct.Struct("=120xQQII")
_HEADERS = 52  # IPv4, and TCP with time stamps.
# The answer to the SYN is sent before the connection exists, and both carry 8 bytes of options.
_OPENING = _HEADERS + 2 * 8


class Wire:
    def __init__(self) -> None:
        self._links: list[socket.socket] = []
        self._lock = threading.Lock()

    def watch(self, link: socket.socket) -> None:
        """A copy keeps the kernel's counts, which go on after the server has closed its own."""
        with self._lock:
            self._links.append(link.dup())

    def total(self) -> int:
        with self._lock:
            return sum(sum(_carried(link)) for link in self._links)

    def headers(self) -> int:
        with self._lock:
            return sum(_carried(link)[1] for link in self._links)


def _carried(link: socket.socket) -> tuple[int, int]:
    """The bytes of its data, and of its headers."""
    info = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _COUNTS.size)
    acknowledged, received, *segments = _COUNTS.unpack(info)
    return acknowledged + received, _HEADERS * sum(segments) + _OPENING


class CountedServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, address: tuple[str, int], handler: type[BaseRequestHandler], wire: Wire):
        super().__init__(address, handler)
        self._wire = wire

    def process_request(self, request: Any, client_address: Any) -> None:
        self._wire.watch(request)
        super().process_request(request, client_address)
