"""Container images written out by hand, and cards to add them to."""

import gzip
import hashlib
import io
import json
import tarfile

from ctbench.cards import image
from ctbench.cards.fat import BootPartition
from ctbench.hostutil import programs

OCI = "application/vnd.oci.image"
ROOT = "ctbench/applications/app.tar.gz"
MANIFEST = "ctbench/applications/app.json"
PLAN = "ctbench/ctbench.toml"
PI_FILES = {"kernel8.img": b"k", PLAN: b'preset = "hour"\n'}


def member(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size, info.mtime = len(content), 1_700_000_000
    for field, value in fields.items():
        setattr(info, field, value)
    return info, content


def link(name, target, **fields):
    return member(name, **{"type": tarfile.SYMTYPE, "linkname": target, **fields})


def folder(name, **fields):
    return member(name, **{"type": tarfile.DIRTYPE, "mode": 0o755, **fields})


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for info, content in members:
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


class Image:
    def __init__(self, *layers, architecture="arm64", variant=None, **run):
        layers = layers or [[member("bin/app", b"program")]]
        self.layers = [layer if isinstance(layer, bytes) else tar(layer) for layer in layers]
        self.platform = {"os": "linux", "architecture": architecture}
        self.platform |= {"variant": variant} if variant else {}
        root = {"type": "layers", "diff_ids": list(map(_digest, self.layers))}
        self.config = _json({**self.platform, "config": run or {"Cmd": ["app"]}, "rootfs": root})


def oci(*images, nested=False, docker_types=False):
    blobs = {}

    def blob(kind, content):
        blobs[f"blobs/{_digest(content).replace(':', '/')}"] = content
        return {"mediaType": kind, "digest": _digest(content), "size": len(content)}

    kinds = (f"{OCI}.manifest.v1+json", f"{OCI}.config.v1+json", f"{OCI}.layer.v1.tar+gzip")
    if docker_types:
        names = ("distribution.manifest.v2+json", "container.image.v1+json")
        kinds = [f"application/vnd.docker.{n}" for n in (*names, "image.rootfs.diff.tar.gzip")]
    entries = []
    for one in images:
        layers = [blob(kinds[2], gzip.compress(layer, mtime=0)) for layer in one.layers]
        manifest = {"schemaVersion": 2, "mediaType": kinds[0], "layers": layers}
        manifest["config"] = blob(kinds[1], one.config)
        entries.append({**blob(kinds[0], _json(manifest)), "platform": one.platform})
    index = _json({"schemaVersion": 2, "manifests": entries})
    if nested:
        index = _json({"schemaVersion": 2, "manifests": [blob(f"{OCI}.index.v1+json", index)]})
    files = {"oci-layout": _json({"imageLayoutVersion": "1.0.0"}), "index.json": index, **blobs}
    return tar(member(*file) for file in files.items())


def docker(*images):
    files, entries = {}, []
    for number, one in enumerate(images):
        layers = {f"{number}-{n}/layer.tar": layer for n, layer in enumerate(one.layers)}
        files |= {**layers, f"{number}.json": one.config}
        entries.append({"Config": f"{number}.json", "Layers": list(layers)})
    return tar(member(*file) for file in {**files, "manifest.json": _json(entries)}.items())


def saved(one, layers=list, index=lambda own, blob: [own], dockers_list=True):
    """As `docker save` writes since version 25; `layers` and `index` may spoil the OCI half."""
    files = {"oci-layout": _json({"imageLayoutVersion": "1.0.0"})}

    def path(content):
        return f"blobs/{_digest(content).replace(':', '/')}"

    def blob(kind, content):
        content = content if isinstance(content, bytes) else _json(content)
        files[path(content)] = content
        return {"mediaType": kind, "digest": _digest(content), "size": len(content)}

    manifest = {
        "schemaVersion": 2,
        "config": blob(f"{OCI}.config.v1+json", one.config),
        "layers": layers([blob(f"{OCI}.layer.v1.tar", layer) for layer in one.layers]),
    }
    own = blob(f"{OCI}.manifest.v1+json", manifest)
    files["index.json"] = _json({"schemaVersion": 2, "manifests": index(own, blob)})
    if dockers_list:
        listed = {"Config": path(one.config), "Layers": [*map(path, one.layers)]}
        files["manifest.json"] = _json([listed])
    return tar(member(*file) for file in files.items())


def plan(place, archive, file="app.tar", name="app", more=""):
    """Saves an archive, and beside it a plan that names it."""
    (place / file).write_bytes(archive)
    (place / "plan.toml").write_text(
        f'preset = "smoke"\nsuites = ["application"]\n[application.{name}]\n'
        f"image = {json.dumps(file)}\n{more}"
    )
    return place / "plan.toml"


def shootout_card(path, engines, files=PI_FILES):
    """FAT, a selector root, then a root for each engine, of the MiB given; most are logical."""
    first, *others = engines.values()
    with path.open("wb") as file:
        file.truncate((10 + sum(engines.values()) + 2 * len(engines)) * image.MIB)
    table = ["label: dos", "1MiB,4MiB,c", ",1MiB,83", f",{first}MiB,83", ",,f"]
    table += [f",{size}MiB,83" for size in others]
    programs.run("sfdisk", "-q", path, stdin="\n".join(table) + "\n").check_returncode()
    listed = json.loads(programs.run("sfdisk", "--json", path).stdout)["partitiontable"]
    roots = [part for part in listed["partitions"] if part["type"] == "83"]
    for label, part in zip(["selector", *engines], roots, strict=True):
        options = ("-qF", "-t", "ext4", "-O", "^has_journal", "-L", label)
        place = ("-E", f"nodiscard,offset={part['start'] * 512}", path, f"{part['size'] // 2}k")
        programs.run("mke2fs", *options, *place).check_returncode()
    boot = BootPartition(path)
    boot.format("BOOT")
    for name, content in files.items():
        boot.write(name, content)
    return path


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _json(document):
    return json.dumps(document).encode()
