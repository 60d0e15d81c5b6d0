"""An image's layers merged into one root, the same for root and for any other user."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ctbench.applications import archive_errors, layers, packing
from ctbench.applications.images import Image
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs


@dataclass(frozen=True)
class RootFilesystem:
    """`folder` has the contents. Owners, modes and extended attributes are in `headers` alone."""

    image: Image
    folder: Path
    headers: layers.Headers

    def read(self, name: str) -> bytes:
        """Empty where there is no such file. Links lead within the root, never to this computer."""
        path = layers.followed(name, self.headers)
        is_file = path in self.headers and self.headers[path].isreg()
        return (self.folder / path).read_bytes() if path and is_file else b""


@contextmanager
def unpacked(image: Image) -> Iterator[RootFilesystem]:
    headers = layers.headers(image.layers, image.origin)
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        folder = Path(scratch, "root")
        # Rootless for root too, so that everyone gets the same bytes.
        unpack = ("raw", "unpack", "--rootless", "--image", image.reference, folder)
        done = programs.run("umoci", *unpack, cwd=image.layout.parent)
        if done.returncode:
            raise archive_errors.failure(image.origin, done.stderr, "umoci")
        for path in packing.make_readable(folder):
            name = PurePosixPath(path.relative_to(folder))
            if name not in headers and (path.is_symlink() or not path.is_dir()):
                cause = f"The owner and mode of the image's /{name} cannot be read."
                raise InputError(cause, "Build the image again.", image.origin)
        yield RootFilesystem(image, folder, headers)
