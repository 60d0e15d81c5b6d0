"""Serves a folder over HTTP. Below /v2 that is an OCI registry, to which an engine can push."""

import hashlib
import json
import re
import shutil
import socket
import uuid
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

_STEP = r"\w[\w.:+@-]*"
_UPLOAD = re.compile(rf"/v2/({_STEP})/blobs/uploads/(\w*)")
_MANIFEST = re.compile(rf"/v2/{_STEP}/manifests/{_STEP}")
_OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_BYTES = "application/octet-stream"
_BOUNDARY = "ctbench-range"
_PIECE = 1 << 16
_TLS_HANDSHAKE = b"\x16"
_NO_TLS = b"HTTP/1.1 400 This server speaks plain HTTP\r\nConnection: close\r\n\r\n"


def handler_for(folder: Path) -> type[BaseHTTPRequestHandler]:
    return type("Handler", (_DownloadHandler,), {"folder": folder})


def ranges(header: str, size: int) -> list[range]:
    """Those of a Range header that lie in a file of this size."""
    found = []
    for first, last in re.findall(r"(\d*)-(\d*)", header):
        if first:
            found.append(range(int(first), min(size, int(last) + 1) if last else size))
        elif last:
            found.append(range(max(0, size - int(last)), size))
    return [*filter(None, found)]


class _DownloadHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    folder: Path

    @property
    def _place(self) -> str:
        return unquote(urlsplit(self.path).path)

    def handle(self) -> None:
        """containerd tries HTTPS first, and falls back only if that is answered in HTTP."""
        if self.connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self.connection.recv(_PIECE)
            self.wfile.write(_NO_TLS)
        else:
            super().handle()

    def do_GET(self) -> None:
        file = self.folder / self._place.lstrip("/")
        if self._place == "/v2/":
            self._answer(HTTPStatus.OK)
        elif ".." in file.parts or not file.is_file():
            self._answer(HTTPStatus.NOT_FOUND)
        elif _MANIFEST.fullmatch(self._place):
            text = file.read_bytes()
            kind = json.loads(text).get("mediaType", _OCI_MANIFEST)
            self._send(file, {"Content-Type": kind, "Docker-Content-Digest": _digest(text)})
        else:
            self._send(file, {"Content-Type": _BYTES})

    do_HEAD = do_GET

    def do_POST(self) -> None:
        """An offer to take a blob from another repository is declined, as a registry may."""
        if not (upload := _UPLOAD.fullmatch(self._place)):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        place = f"/v2/{upload[1]}/blobs/uploads/{upload[2] or uuid.uuid4().hex}"
        file = self.folder / place.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as growing:
            growing.writelines(self._body())
        given = parse_qs(urlsplit(self.path).query).get("digest")
        if not given:
            so_far = f"0-{max(0, file.stat().st_size - 1)}"
            self._answer(HTTPStatus.ACCEPTED, {"Location": place, "Range": so_far})
            return
        with file.open("rb") as whole:
            digest = f"sha256:{hashlib.file_digest(whole, 'sha256').hexdigest()}"
        if given == [digest]:
            self._created(file.rename(file.parents[1] / digest), digest)
        else:
            self.send_error(HTTPStatus.BAD_REQUEST, "The digest is not the blob's")

    do_PATCH = do_POST

    def do_PUT(self) -> None:
        if not _MANIFEST.fullmatch(self._place):
            self.do_POST()
            return
        text, file = b"".join(self._body()), self.folder / self._place.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text)
        self._created(shutil.copyfile(file, file.with_name(_digest(text))), _digest(text))

    def do_DELETE(self) -> None:
        self._answer(HTTPStatus.NO_CONTENT)

    def _body(self) -> Iterator[bytes]:
        if self.headers.get("Transfer-Encoding") != "chunked":
            length = int(self.headers.get("Content-Length", 0))
            yield from (self.rfile.read(min(_PIECE, n)) for n in range(length, 0, -_PIECE))
            return
        while length := int(self.rfile.readline().partition(b";")[0], 16):
            yield self.rfile.read(length)
            self.rfile.readline()
        self.rfile.readline()

    def _created(self, file: Path, digest: str) -> None:
        place = f"/{file.relative_to(self.folder)}"
        self._answer(HTTPStatus.CREATED, {"Location": place, "Docker-Content-Digest": digest})

    def _send(self, file: Path, headers: dict[str, str]) -> None:
        size = file.stat().st_size
        wanted = ranges(self.headers.get("Range", ""), size)
        spans = [f"bytes {part.start}-{part.stop - 1}/{size}" for part in wanted]
        leads, end = [b""], b""
        if len(wanted) > 1:
            headers["Content-Type"] = f"multipart/byteranges; boundary={_BOUNDARY}"
            lead = f"\r\n--{_BOUNDARY}\r\nContent-Type: {_BYTES}\r\nContent-Range: {{}}\r\n\r\n"
            leads = [lead.format(span).encode() for span in spans]
            end = f"\r\n--{_BOUNDARY}--\r\n".encode()
        elif wanted:
            headers["Content-Range"] = spans[0]
        parts = wanted or [range(size)]
        length = sum(map(len, (*leads, *parts, end)))
        self._answer(HTTPStatus.PARTIAL_CONTENT if wanted else HTTPStatus.OK, headers, length)
        if self.command == "HEAD" or not size:
            return
        with file.open("rb") as content:
            for before, part in zip(leads, parts, strict=True):
                self.wfile.write(before)
                self.connection.sendfile(content, part.start, len(part))
        self.wfile.write(end)

    def _answer(self, status: HTTPStatus, headers: Mapping[str, str] = {}, length: int = 0) -> None:
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": str(length)}.items():
            self.send_header(name, value)
        if self._place.startswith("/v2/"):
            self.send_header("Docker-Distribution-Api-Version", "registry/2.0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Silent: a log of every request would be measured too."""


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
