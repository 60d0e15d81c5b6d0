"""Stands in for InfluxDB: checks and acknowledges writes of any of its three APIs, keeps none."""

import re
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from ctbench.workloads.tally import Tally

_WRITE = re.compile(r"/(write|api/v3/write_lp)\?db=.+|/api/v2/write\?.*bucket=.+")
_POINT = re.compile(rb"data value=\d+")
_LONGEST_BODY = 4096


class Sink(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, address: str, port: int, tally: Tally) -> None:
        super().__init__((address, port), _WriteHandler)
        self.tally, self.counting = tally, threading.Lock()


class _WriteHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Sink

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(min(int(length), _LONGEST_BODY)) if length.isdecimal() else b""
        if not _WRITE.fullmatch(self.path):
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not _POINT.fullmatch(body):
            self.send_error(HTTPStatus.BAD_REQUEST)
        else:
            with self.server.counting:
                self.server.tally.add()
            self.send_response_only(HTTPStatus.NO_CONTENT)
            self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Silent: a log of every write would be measured too."""
