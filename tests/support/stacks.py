"""Compose projects with stand-in images: a few files each, and no program."""

import io
import json
import tarfile
from contextlib import contextmanager

import pytest
from support import archives, cards
from support.archives import Image, member

from ctbench.applications import preparation
from ctbench.applications.compose.project import compose_program
from ctbench.formats import planning
from ctbench.formats.apps import stacks

needs_compose = [
    pytest.mark.skipif(not compose_program(), reason="Docker Compose 2 or later is not installed"),
    cards.needs("skopeo", "umoci"),
]

BASE = [
    member("etc/passwd", b"root:x:0:0::/root:/bin/sh\nweb:x:33:34::/srv:/bin/sh\n"),
    member("etc/group", b"root:x:0:\nweb:x:34:\ndialout:x:20:\n"),
]


def named(images):
    """A docker-archive, as `docker save` makes of several."""
    with tarfile.open(fileobj=io.BytesIO(archives.docker(*images.values()))) as tar:
        files = {one.name: tar.extractfile(one).read() for one in tar}
    listed = zip(json.loads(files["manifest.json"]), images, strict=True)
    files["manifest.json"] = json.dumps([one | {"RepoTags": [n]} for one, n in listed]).encode()
    return archives.tar(member(*file) for file in files.items())


def project(folder, text, images=None, **files):
    """Every service may use the image `app`."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "images/all.tar").write_bytes(named(images or {"app:latest": Image(BASE)}))
    for name, content in {"compose.yaml": text, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder / "compose.yaml"


@contextmanager
def prepared(file, plan="hour"):
    """The stack as a card would give it back, the files for that card, and what was said."""
    said = []
    with preparation.prepared(planning.load(str(plan), [file]), "arm64", said.append) as made:
        folder = file.parent / "card"
        (folder / stacks.MANIFEST).parent.mkdir(parents=True, exist_ok=True)
        (folder / stacks.MANIFEST).write_bytes(made.stacked.files[stacks.MANIFEST].read_bytes())
        assert stacks.read(folder) == made.stacked.stack
        yield made.stacked.stack, made.stacked.files, said
