"""From an archive to a flat root, with the real skopeo and umoci."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import tarfile

import pytest
from support import archives, cards
from support.archives import MANIFEST, ROOT, Image, docker, folder, link, member, oci

from ctbench.agent import plans
from ctbench.applications.preparation import prepared
from ctbench.formats.errors import InputError

pytestmark = cards.needs("skopeo", "umoci")


def made(place, archive, architecture="arm64", **options):
    plan = plans.load(str(archives.plan(place, archive, **options)))
    with prepared(plan, architecture, print) as result:
        return result.files[ROOT].read_bytes(), json.loads(result.files[MANIFEST].read_bytes())


def listing(root):
    with tarfile.open(fileobj=io.BytesIO(root)) as tar:
        return {
            os.path.normpath(info.name): (info, info.isreg() and tar.extractfile(info).read())
            for info in tar
        }


def test_layers_are_flattened_with_their_owners_and_modes(tmp_path):
    lower = [
        member("etc/shadow", b"secret", mode=0, gid=42),
        member("etc/old", b"old"),
        member("cache/stale", b"stale"),
        folder("data", uid=1883, gid=1883, mode=0o500),
        folder("usr/lib"),
        link("lib", "/usr/lib", uid=7),
        member("dev/null", type=tarfile.CHRTYPE, devmajor=1, devminor=3),
        member("bin/su", b"su", mode=0o4755),
        link("bin/twin", "bin/su", type=tarfile.LNKTYPE),
    ]
    upper = [
        member("etc/.wh.old"),
        member("cache/.wh..wh..opq"),
        member("lib/libc.so", b"libc", uid=100_000),
    ]
    root, _ = made(tmp_path, oci(Image(lower, upper)))
    found = listing(root)
    facts = {name: (info.uid, info.gid, info.mode) for name, (info, _) in found.items()}
    assert {name for name, (info, _) in found.items() if not info.isdir()} == {
        *("etc/shadow", "lib", "usr/lib/libc.so", "bin/su", "bin/twin")
    }
    assert (facts["etc/shadow"], found["etc/shadow"][1]) == ((0, 42, 0), b"secret")
    assert facts["data"] == (1883, 1883, 0o500)
    assert facts["usr/lib/libc.so"] == (100_000, 0, 0o644)
    assert facts["bin/su"] == facts["bin/twin"] == (0, 0, 0o4755)
    assert facts["."] == facts["etc"] == (0, 0, 0o755)
    assert found["bin/twin"][0].islnk()
    assert (found["lib"][0].linkname, found["lib"][0].uid) == ("/usr/lib", 7)


def test_the_manifest_is_the_images_own(tmp_path):
    run = {"Entrypoint": ["a", "-b"], "Cmd": ["c d"], "Env": ["X=1"], "WorkingDir": "/w"}
    image = Image([member("big", bytes(100_000))], User="5:6", **run)
    root, manifest = made(tmp_path, docker(image))
    assert 100_000 <= manifest.pop("unpacked_bytes") < 120_000
    assert manifest == {
        "format": 1,
        "sha256": hashlib.sha256(root).hexdigest(),
        "architecture": "arm64",
        "command": ["a", "-b", "c d"],
        "environment": ["X=1"],
        "folder": "/w",
        "user": "5:6",
    }


def test_every_form_of_one_image_gives_the_same_bytes(tmp_path):
    image, other = Image(), Image([member("other")], architecture="amd64")
    attestation = Image([member("claim")], architecture="unknown")
    (tmp_path / "plain.tar").write_bytes(oci(image))
    recompress = "skopeo --insecure-policy copy --dest-compress-format=zstd oci-archive:plain.tar"
    subprocess.run([*recompress.split(), "oci-archive:zstd.tar"], cwd=tmp_path, check=True)
    forms = {
        "-a b:c $(x).tar": docker(image),
        "oci.tar.gz": gzip.compress(oci(image)),
        "docker.tgz": gzip.compress(docker(other, image)),
        "flat.tar": oci(other, image),
        "nested.tar": oci(other, image, attestation, nested=True),
        "containerd.tar": oci(image, nested=True, docker_types=True),
        "zstd.tar": (tmp_path / "zstd.tar").read_bytes(),
    }
    expected = made(tmp_path, oci(image))
    for file, archive in forms.items():
        assert made(tmp_path, archive, file=file) == expected, file


def test_an_image_that_umoci_inserted_is_read(tmp_path):
    (tmp_path / "file").write_text("odd length")
    script = """umoci init --layout l; umoci new --image l:a
    umoci insert --rootless --image l:a file /file
    umoci config --image l:a --architecture arm64 --config.cmd /file; tar -c -C l ."""
    archive = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path)
    assert listing(made(tmp_path, archive)[0])["file"][1] == b"odd length"


def test_a_32_bit_pi_gets_v7(tmp_path):
    images = [Image([member(v)], architecture="arm", variant=v) for v in ("v6", "v7", "v5")]
    assert "v7" in listing(made(tmp_path, oci(*images, nested=True), "arm")[0])


def test_the_plans_command_will_do_for_an_image_with_none(tmp_path):
    _, manifest = made(tmp_path, oci(Image(Env=[])), more='command = ["app"]')
    assert manifest["command"] == []


BIG = Image([member("big", hashlib.shake_128().digest(60_000))])
CUT = Image(BIG.layers[0][:30_000])
LOOP = [link("a", "b"), link("b", "a"), member("a/x")]
REFUSALS = {
    "architecture": (
        oci(Image(architecture="amd64")),
        "for linux/amd64, and the card is linux/arm64",
    ),
    "two images": (docker(Image(), BIG), "several images"),
    "no command": (oci(Image(Env=[])), "line 3: app has no command"),
    "empty": (b"", "not a tar archive"),
    "text": (b"<html>404</html>", "not a tar archive"),
    "export": (archives.tar([member("bin/sh")]), "docker export"),
    "cut": (oci(BIG)[:30_000], "cut short"),
    "cut gzip": (gzip.compress(docker(BIG))[:30_000], "cut short"),
    "altered": (docker(Image()).replace(b"program", b"altered"), "damaged"),
    "altered oci": (oci(BIG)[:30_000] + bytes(8) + oci(BIG)[30_008:], "damaged"),
    "cut layer": (oci(CUT), "damaged"),
    "bad index": (archives.tar([member("index.json", b"[1]")]), "damaged"),
    "dots": (oci(Image([member("a/../../x")])), "leads out"),
    "link as parent": (oci(Image([link("a", "../..")], [member("a/x")])), "'a/x' leads out"),
    "hard link": (oci(Image([link("a", "../x", type=tarfile.LNKTYPE)])), "leads out"),
    "loop": (oci(Image(LOOP)), "leads out"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_archive_is_refused_with_its_cause(tmp_path, case):
    archive, cause = REFUSALS[case]
    with pytest.raises(InputError, match=cause):
        made(tmp_path, archive)


def test_file_capabilities_are_not_dropped_in_silence(tmp_path, capsys):
    net_raw = {"SCHILY.xattr.security.capability": "\x01\x00\x00\x02\x00\x20" + 14 * "\x00"}
    lower = [member(name, b"program", pax_headers=net_raw) for name in ("bin/ping", "bin/gone")]
    made(tmp_path, oci(Image(lower, [member("bin/.wh.gone"), member("bin/app")])))
    assert "the file capabilities of /bin/ping are dropped" in capsys.readouterr().out
