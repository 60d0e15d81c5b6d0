"""From an archive to a flat root, with the real skopeo and umoci."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import os
import subprocess
import tarfile

import pytest
import zstandard
from support import archives, cards
from support.archives import MANIFEST, OCI, ROOT, Image, docker, folder, link, member, oci, saved

from ctbench.applications.archive import take
from ctbench.applications.platforms import Platform
from ctbench.applications.preparation import prepared
from ctbench.formats import planning
from ctbench.formats.errors import InputError

pytestmark = cards.needs("skopeo", "umoci")


def made(place, archive, architecture="arm64", **options):
    plan = planning.load(str(archives.plan(place, archive, **options)))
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
    (tmp_path / "plain.tar").write_bytes(docker(image))
    recompress = ["skopeo", "--insecure-policy", "copy", "--dest-compress-format=zstd"]
    subprocess.run(
        [*recompress, "docker-archive:plain.tar", "oci-archive:zstd.tar"], cwd=tmp_path, check=True
    )
    forms = {
        "-a b:c $(x).tar": docker(image),
        "oci.tar.gz": gzip.compress(oci(image)),
        "docker.tgz": gzip.compress(docker(other, image)),
        "flat.tar": oci(other, image),
        "nested.tar": oci(other, image, attestation, nested=True),
        "containerd.tar": oci(image, nested=True, docker_types=True),
        "zstd.tar": (tmp_path / "zstd.tar").read_bytes(),
        "saved.tar.xz": lzma.compress(saved(image)),
        "saved.tar.bz2": bz2.compress(saved(image)),
        "saved.tar.zst": zstandard.compress(saved(image)),
        "empty-layer.tar": oci(Image(*image.layers, b"")),
        "aarch64.tar": oci(Image(architecture="aarch64")),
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


def test_a_layout_is_read_as_a_folder_and_packed_with_its_folder(tmp_path):
    expected = made(tmp_path, oci(Image()))
    script = "mkdir app-oci; tar -xf app.tar -C app-oci; tar -c app-oci"
    assert made(tmp_path, subprocess.check_output(["sh", "-ec", script], cwd=tmp_path)) == expected
    image = take(tmp_path / "app-oci", [Platform("arm64")], tmp_path / "layout", "app")
    assert [gzip.decompress(layer.read_bytes()) for layer in image.layers] == Image().layers


def test_images_in_one_layout_share_layers_and_keep_dockers_settings(tmp_path):
    taken, check = [], {"Test": ["CMD", "true"]}
    for name in ("a", "b"):
        (tmp_path / name).write_bytes(
            docker(Image([member("os")], [member(name)], Healthcheck=check))
        )
        taken.append(take(tmp_path / name, [Platform("arm64")], tmp_path / "layout", name))
    assert len({layer for image in taken for layer in image.layers}) == 3
    assert taken[0].setting("Healthcheck") == check


TWO = Image([member("app", b"old"), member("lib")], [member("app", b"new")])
WRONG_LAYERS = {
    "none": lambda layers: [],
    "null": lambda layers: None,
    "fewer": lambda layers: layers[:1],
    "more": lambda layers: [*layers, layers[0]],
    "reversed": lambda layers: layers[::-1],
    "absent": lambda layers: [{**one, "digest": f"sha256:{64 * '0'}"} for one in layers],
}


@pytest.mark.parametrize("case", WRONG_LAYERS)
def test_layers_that_are_not_the_configurations_are_never_used(tmp_path, case):
    found = listing(made(tmp_path, saved(TWO, WRONG_LAYERS[case]))[0])
    assert (found["app"][1], "lib" in found) == (b"new", True)
    with pytest.raises(InputError, match=r"[Ll]ayer") as refusal:
        made(tmp_path, saved(TWO, WRONG_LAYERS[case], dockers_list=False))
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("index", [None, [], [None], "text", [{"digest": 1}]])
def test_a_useless_index_gives_way_to_dockers_list(tmp_path, index):
    assert listing(made(tmp_path, saved(TWO, index=lambda *_: index))[0])["app"][1] == b"new"


def not_images(blob):
    def artifact(config_kind, config, layer_kind):
        parts = {"config": blob(config_kind, config), "layers": [blob(layer_kind, b"no tar")]}
        return blob(f"{OCI}.manifest.v1+json", {"schemaVersion": 2, **parts})

    return [
        blob("application/xml", b"<component/>"),
        blob("application/json", [1]),
        artifact("application/vnd.cncf.helm.config.v1+json", {"name": "chart"}, "application/gzip"),
        artifact("application/vnd.oci.empty.v1+json", {}, f"{OCI}.layer.v1.tar"),
        artifact("text/plain", b"words", f"{OCI}.layer.v1.tar"),
        artifact(f"{OCI}.config.v1+json", Image().config, "application/vnd.in-toto+json"),
        blob(f"{OCI}.index.v1+json", {"manifests": [blob(f"{OCI}.layer.v1.tar", b"cache")]}),
    ]


def test_what_is_not_an_image_is_passed_over(tmp_path):
    mixed = saved(TWO, index=lambda own, blob: [*not_images(blob), own], dockers_list=False)
    assert listing(made(tmp_path, mixed)[0])["app"][1] == b"new"


PRIVATE = [folder("a", mode=0o700, uid=5), folder("a/b", mode=0o700, uid=5), member("a/b/old")]
IMPLIED, KEPT = (0, 0o755), (5, 0o700)
DELETIONS = {
    "whiteout": ([[member(".wh.a")], [member("a/b/new")]], IMPLIED),
    "in the same layer": ([[member(".wh.a"), member("a/b/new")]], IMPLIED),
    "after its own layer's": ([[member("a/b/new"), member(".wh.a")]], IMPLIED),
    "opaque": ([[member("a/.wh..wh..opq"), member("a/b/new")]], KEPT),
    "by a file": ([[member("a")], [folder("a"), member("a/b/new")]], IMPLIED),
    "by a link": ([[link("a", "c")], [member(".wh.a")], [member("a/b/new")]], IMPLIED),
    "through a link": ([[link("c", "a")], [member("c/.wh.b")], [member("a/b/new")]], KEPT),
}


@pytest.mark.parametrize("case", DELETIONS)
def test_a_deleted_folder_leaves_no_owner_or_mode_behind(tmp_path, case):
    upper, parent = DELETIONS[case]
    found = listing(made(tmp_path, oci(Image(PRIVATE, *upper)))[0])
    assert [(found[name][0].uid, found[name][0].mode) for name in ("a", "a/b")] == [parent, IMPLIED]
    assert [name for name in found if name.startswith("a/b/")] == ["a/b/new"]


USERS = b"# ours\nroot:x:0:0::/:\n\n+::::::\nsvc:x:1000:1001::/:/bin/sh\r\nlate:x:1000:7::/:"
ACCOUNTS = [
    member("store/passwd", USERS, mode=0),
    link("etc/passwd", "/store/passwd"),
    member("etc/group", b"svc:x:1001:svc\ndialout:x:20:other,svc\nstaff:x:50:\n"),
]


@pytest.mark.parametrize(
    ("given", "numbers"),
    [
        *[("1000", "1000:1001"), ("svc", "1000:1001"), ("svc:", "1000:1001"), ("root", "0:0")],
        *[("svc:staff", "1000:50"), ("1000:9", "1000:9"), (":staff", "0:50"), ("77", "77:0")],
    ],
)
def test_the_user_is_resolved_in_the_images_own_files(tmp_path, capsys, given, numbers):
    assert made(tmp_path, oci(Image(ACCOUNTS, Cmd=["app"], User=given)))[1]["user"] == numbers
    assert ("(dialout) are dropped" in capsys.readouterr().out) == (numbers == "1000:1001")


def test_an_emptied_entrypoint_is_no_word_of_the_command(tmp_path):
    assert made(tmp_path, oci(Image(Entrypoint=[""], Cmd=["app"])))[1]["command"] == ["app"]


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
    "cut zstd": (zstandard.compress(oci(BIG))[:30_000], "cut short"),
    "altered config": (oci(Image()).replace(b'["app"]', b'["ppa"]'), "damaged"),
    "no tar in a layer": (oci(Image(b"words")), "damaged"),
    "misshapen": (oci(Image(Cmd="no list")), "skopeo cannot take this image"),
    "only a chart": (
        saved(TWO, index=lambda _, blob: not_images(blob), dockers_list=False),
        "holds no container image",
    ),
    "v8 is plain arm64": (oci(Image(variant="v8"), BIG), "several images"),
    "no such user": (oci(Image(User="svc")), "user 'svc' is not in the image's /etc/passwd"),
    "no such group": (oci(Image(ACCOUNTS, User="svc:x")), "group 'x' is not in"),
    "link to itself": (oci(Image([link("etc/passwd", "/etc/passwd")], User="root")), "is not in"),
    "deleted users": (oci(Image(ACCOUNTS, [member(".wh.store")], User="svc")), "is not in"),
    "unsound, not damaged": (
        oci(Image([link("a", "absent", type=tarfile.LNKTYPE)])),
        "umoci cannot take this image",
    ),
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
