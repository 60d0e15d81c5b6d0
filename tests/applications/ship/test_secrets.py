"""No secret reaches a shipped layer."""

import gzip

import pytest
from support.commands import ctbench, refusal
from support.stacks import needs_compose, project

pytestmark = needs_compose

COMPOSE = """
services:
  app:
    image: app
    command: run
    env_file: app.env
    environment:
      DB_PASSWORD: hidden-1
      SERVER: postgres://me:hidden-2@db/x
      SITE: ${SITE}
      HEADER: Bearer ${API_TOKEN}
      ODD: hidden-9
      MODE: ${MODE:-shown-1}
      PORT: 8080
      USE_AUTH: true
      PASSWORD_FILE: /run/secrets/db
    secrets: [db, inline]
    volumes: [./conf:/conf:ro, ./state:/state]
secrets: {db: {file: conf/db.txt}, inline: {environment: OTHER}}
"""
BESIDE = {
    ".env": "SITE=hidden-3\nAPI_TOKEN=hidden-4\nOTHER=hidden-10\n",
    "app.env": "PIN=hidden-5\n",
    "conf/db.txt": "hidden-6",
    "conf/tls.pem": "-----BEGIN PRIVATE KEY-----\nhidden-7",
    "conf/bridge.conf": "remote_password hidden-8",
    "conf/plain.conf": "# password here\npassword_file /conf/x\nlistener shown-2",
    "state/passwd": "me:hidden-11",
    "state/notes.txt": "the login is hidden-1",
}


def shipped(folder, engine, *options):
    """What was printed, and all that the layer holds."""
    file, layer = project(folder / "project", COMPOSE, **BESIDE), folder / "layer"
    said = ctbench("ship", "--compose", file, "--engine", engine, "-o", layer, *options).output
    contents = (path.read_bytes() for path in layer.rglob("*") if path.is_file())
    whole = b"".join(gzip.decompress(one) if one[:2] == b"\x1f\x8b" else one for one in contents)
    return said, whole.decode(errors="replace")


@pytest.mark.parametrize("engine", ["docker", "podman", "lxc", "nspawn"])
def test_secrets_are_named_and_never_written(tmp_path, engine):
    said, whole = shipped(tmp_path, engine, "--secret", "ODD")
    assert "hidden-" not in said + whole
    for kept in ("MODE=shown-1", "shown-2", "PORT=8080", "USE_AUTH=true", "FILE=/run/secrets/db"):
        assert kept in whole
    named = {line.split(",")[0].strip() for line in said.splitlines() if line.startswith("  ")}
    assert named == {
        *("DB_PASSWORD", "SERVER", "SITE", "HEADER", "ODD", "PIN", "inline"),
        *("conf/db.txt", "conf/tls.pem", "conf/bridge.conf", "state/passwd", "state/notes.txt"),
    }
    assert "AssertPathExists=/etc/project-stack/secrets/tls.pem" in whole


def test_what_is_called_public_is_written(tmp_path):
    _, whole = shipped(tmp_path, "lxc", "--public", "SITE", "--public", "conf/bridge.conf")
    assert "SITE=hidden-3" in whole
    assert "hidden-8" in whole


@pytest.mark.parametrize(
    "keys",
    [
        "command: 'run -P ${API_TOKEN}'",
        "command: run --password=literal",
        "command: run, healthcheck: {test: 'curl http://me:literal@localhost'}",
    ],
)
def test_a_secret_in_a_command_is_refused(tmp_path, keys):
    file = project(tmp_path, f"services: {{app: {{image: app, {keys}}}}}", **BESIDE)
    arguments = ("ship", "--compose", file, "--engine", "lxc", "-o", tmp_path / "layer")
    assert "--public app" in refusal(*arguments)
    ctbench(*arguments, "--public", "app")
