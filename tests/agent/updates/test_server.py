"""The server that updates come from, with real clients, and its count of the wire."""

import email
import hashlib
import http.client
import random
import shutil
import socket
import ssl
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import archives, cards
from support.archives import Image, member

from ctbench.agent.peer import downloads
from ctbench.agent.peer.wire import CountedServer, Wire

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the count is Linux's")
NOISE = random.Random(1).randbytes(4 << 20)


@pytest.fixture
def served(tmp_path):
    folder, wire = tmp_path / "served", Wire()
    folder.mkdir()
    (folder / "noise").write_bytes(NOISE)
    (tmp_path / "private").write_text("secret")
    with CountedServer(("127.0.0.1", 0), downloads.handler_for(folder), wire) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield "{}:{}".format(*server.server_address), wire
        server.shutdown()


def ask(host, method, place, body=None, **headers):
    link = http.client.HTTPConnection(host)
    try:
        link.request(method, place, body, headers)
        answer = link.getresponse()
        return answer.status, answer.headers, answer.read()
    finally:
        link.close()


def test_four_mib_of_random_bytes_cost_four_mib_and_their_headers(served):
    host, wire = served
    assert ask(host, "GET", "/noise")[2] == NOISE
    assert len(NOISE) + 500 < wire.total() < 1.01 * len(NOISE)


def test_a_connection_that_says_nothing_costs_its_packets(served):
    host, wire = served
    with socket.create_connection(("127.0.0.1", int(host.rpartition(":")[2]))) as link:
        link.shutdown(socket.SHUT_WR)
        assert link.recv(1) == b""
    assert 5 * 52 <= wire.total() <= 8 * 52


def test_a_tls_handshake_is_answered_in_http(served):
    """Only then does containerd try again without TLS."""
    sent = ssl.MemoryBIO()
    client = ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), sent, server_hostname="a")
    with pytest.raises(ssl.SSLWantReadError):
        client.do_handshake()
    with socket.create_connection(("127.0.0.1", int(served[0].rpartition(":")[2])), 10) as link:
        link.sendall(sent.read())
        assert link.makefile("rb").read().startswith(b"HTTP/1.1 400 ")


@pytest.mark.parametrize("place", ["/../private", "/%2e%2e/private", "/", "/absent"])
def test_nothing_but_its_files_is_served(served, place):
    assert ask(served[0], "GET", place)[::2] == (404, b"")


def test_several_ranges_come_as_parts(served):
    status, headers, body = ask(served[0], "GET", "/noise", Range="bytes=0-9,100-199,-5")
    whole = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + body)
    parts = [part.get_payload(decode=True) for part in whole.get_payload()]
    assert (status, parts) == (206, [NOISE[:10], NOISE[100:200], NOISE[-5:]])


@given(st.text("0123456789-, bytes=", max_size=30), st.integers(0, 1000))
def test_no_range_leaves_the_file(header, size):
    assert all(0 <= part.start < part.stop <= size for part in downloads.ranges(header, size))


def test_a_blob_with_another_digest_is_refused(served):
    host, _ = served
    place = ask(host, "POST", "/v2/r/blobs/uploads/")[1]["Location"]
    digest = f"sha256:{hashlib.sha256(b'one').hexdigest()}"
    assert ask(host, "PUT", f"{place}?digest={digest}", b"two")[0] == 400
    assert ask(host, "HEAD", f"/v2/r/blobs/{digest}")[0] == 404


@cards.needs("skopeo")
def test_skopeo_pushes_an_image_and_pulls_the_same(served, tmp_path):
    image, name = Image([member("noise", NOISE)]), f"docker://{served[0]}/r:1"
    (tmp_path / "given.tar").write_bytes(archives.oci(image))
    copy = (shutil.which("skopeo"), "--insecure-policy", "copy", "--quiet")
    push = (*copy, "--dest-tls-verify=false", "oci-archive:given.tar", name)
    subprocess.run(push, cwd=tmp_path, check=True)
    subprocess.run((*copy, "--src-tls-verify=false", name, "dir:back"), cwd=tmp_path, check=True)
    assert image.config in [file.read_bytes() for file in (tmp_path / "back").iterdir()]
