"""What to say of an image that cannot be taken. "Damaged" is kept for bytes that are wrong."""

import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zstandard import ZstdError

from ctbench.formats.errors import InputError

SAVE = "Make one with `docker save -o FILE IMAGE` or `skopeo copy docker://IMAGE oci-archive:FILE`."

_SIGNS_OF_DAMAGE = re.compile(
    r"digest did not match|unexpected EOF|invalid tar header|invalid checksum|corrupt input"
    r"|size mismatch|CRC check failed",
    re.IGNORECASE,
)


def damaged(archive: Path, reason: object) -> InputError:
    cause = f"The archive is damaged or cut short: {' '.join(str(reason).split())}"
    return InputError(cause, "Save or copy it again.", archive)


@contextmanager
def reading(archive: Path, part: str = "it") -> Iterator[None]:
    """Around the reading of a tar archive, which may be compressed."""
    try:
        yield
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, ZstdError, OSError) as error:
        if getattr(error, "errno", None):  # The disk's trouble; decompressors give no number.
            raise
        raise damaged(archive, f"{part} cannot be unpacked to its end.") from error


def last_message(complaint: str) -> str:
    """The message in the last line that a container tool logged."""
    last = complaint.strip().rpartition("\n")[2]
    return re.sub(r'^.*\bmsg="(.*)"$', r"\1", last).replace('\\"', '"')


def failure(archive: Path, complaint: str, program: str = "skopeo") -> InputError:
    """From what skopeo or umoci said."""
    if "no space left" in complaint.lower():
        remedy = "Free some space, or point TMPDIR at a larger disk."
        return InputError("The disk filled up while this was unpacked.", remedy, archive)
    said = last_message(complaint).strip(" ⨯")
    if _SIGNS_OF_DAMAGE.search(said):
        return damaged(archive, f"{program} says: {said}")
    remedy = f"Build the image again, or try a newer {program}."
    return InputError(f"{program} cannot take this image: {said}", remedy, archive)
