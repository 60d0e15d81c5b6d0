"""Pulls images with skopeo, into a cache where each lies under the digest of its manifest."""

import hashlib
import json
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ctbench.applications import archive_errors, platforms
from ctbench.applications.listing import Document
from ctbench.applications.platforms import Platform
from ctbench.hostutil import invoking_user

_PAUSES_S = (1, 3)  # Before each further try.
_KEPT_S = 30 * 24 * 3600
# Docker asks for no certificate there either.
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1])(:\d+)?/")
_FINAL = re.compile(
    "unknown|not found|denied|unauthorized|authenticat|invalid|certificate|no space left"
    "|no such host|unreachable|connection refused",
    re.IGNORECASE,
)


class ImageAbsent(Exception):
    """Says why a source does not have the image."""


def manifests(name: str) -> dict[Platform, str]:
    """The digest of the image for each platform that the registry has."""
    digest = name.partition("@")[2]
    known = _cache() / f"{digest.replace(':', '-')}.json"
    # What a tag stands for may change, so the registry is always asked for that.
    if digest and known.exists():
        return {Platform(*platform): one for platform, one in json.loads(known.read_bytes())}
    text = _skopeo("inspect", "--raw", name)
    if listed := json.loads(text).get("manifests"):
        described = [(one.get("platform") or {}, one["digest"]) for one in listed]
    else:
        config: Document = json.loads(_skopeo("inspect", "--config", name))
        described = [(config, digest or f"sha256:{hashlib.sha256(text.encode()).hexdigest()}")]
    found = {
        platforms.of(one["architecture"], one.get("variant")): own
        for one, own in reversed(described)
        if one.get("os") == "linux"
    }
    if digest:
        known.write_text(json.dumps(list(found.items())))
    return found


def pull(name: str, wanted: Sequence[Platform]) -> Path:
    """Returns a folder in skopeo's format `dir`, for the first of these platforms that it has."""
    offered = manifests(name)
    platform = next((one for one in wanted if any(map(one.accepts, offered))), None)
    if not platform:
        raise ImageAbsent(f"its registry has it for {', '.join(sorted(map(str, offered)))} alone")
    digest = offered[min(filter(platform.accepts, offered), key=platform.rank)]
    folder = _cache() / re.sub(r"\W", "-", digest)
    if not folder.exists():
        repository = re.sub(r"(:[^:/@]+)?(@.*)?$", "", name)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            invoking_user.hand_over(Path(scratch))
            _skopeo("copy", "--quiet", f"{repository}@{digest}", f"dir:{scratch}/image")
            with suppress(OSError):  # Another ctbench may have been quicker.
                Path(scratch, "image").rename(folder)
    with suppress(PermissionError):
        folder.touch()
    _remove_unused()
    return folder


def _cache() -> Path:
    return invoking_user.cache_folder("images")


def _remove_unused() -> None:
    for folder in _cache().iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_S:
                shutil.rmtree(folder)


def _skopeo(command: str, option: str, name: str, *more: str) -> str:
    plain = "--src-tls-verify=false" if command == "copy" else "--tls-verify=false"
    options = (option, plain) if _LOOPBACK.match(name) else (option,)
    # skopeo takes a tag or a digest, and the digest decides.
    source = f"docker://{re.sub(r':[^:/@]+@', '@', name)}"
    for pause in (*_PAUSES_S, None):
        done = invoking_user.run("skopeo", command, *options, source, *more)
        if not done.returncode:
            return done.stdout
        if pause is None or _FINAL.search(done.stderr):
            break
        time.sleep(pause)
    raise ImageAbsent(f"skopeo says: {complaint(done.stderr)}")


def complaint(said: str) -> str:
    return archive_errors.last_message(said).rstrip(".")[-300:]
