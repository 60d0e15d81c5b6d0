"""From the plan to the releases that the agent publishes."""

import io
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import archives, cards
from support import stacks as projects
from support.archives import PI_FILES, Image, folder, member, oci
from support.cards import ctbench

from ctbench.agent import paths
from ctbench.agent.services.payload import application_checksums
from ctbench.agent.updates import changes, choice, cut_moments, integrity, releases, server
from ctbench.formats import cuts, planning
from ctbench.formats.apps.services import Mount, Service
from ctbench.formats.engines import engine_specs
from ctbench.formats.errors import InputError

BEAT = "usr/lib/python3.13/site-packages/ctbench/workloads/beat.py"
LIBRARY = "usr/lib/libcrypto.so.3"
APP = '[application.app]\nimage = "app.tar"\n'


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "WORK", tmp_path / "work")
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(releases, "_LAYERS", tmp_path / "work/layers")


def plan_of(tmp_path, text):
    (tmp_path / "plan.toml").write_text(f'preset = "smoke"\n{text}')
    return planning.load(str(tmp_path / "plan.toml"))


def differences(old, new):
    """The places of the layers that differ, and the files whose contents and whose times do."""
    (image,) = old.images
    layers = zip(old.images[image], new.images[image], strict=True)
    before, after = old.files(image), new.files(image)
    changed = [{name for name in after if after[name][n] != before[name][n]} for n in (0, 1)]
    return [n for n, (one, other) in enumerate(layers) if one != other], *changed


def test_each_typical_change_is_what_its_name_says(tmp_path):
    files = {BEAT: b"pass\n", LIBRARY: b"c" * 9, "usr/lib/libz.so.1": b"z", "usr/bin/python3": b"p"}
    members = [folder("./usr"), *(member(f"./{name}", text) for name, text in files.items())]
    (tmp_path / "payload.tar").write_bytes(archives.tar(members))
    make = choice.maker(plan_of(tmp_path, ""), tmp_path / "payload.tar")
    old = make("old")
    assert differences(old, make("line")) == ([2], {BEAT}, {BEAT})
    assert differences(old, make("library")) == ([0], {LIBRARY}, {LIBRARY})
    assert differences(old, make("rebuild")) == ([0, 1, 2], set(), set(files))
    assert releases.decode(json.loads(json.dumps(releases.encode(old)))) == old


def test_the_dose_does_not_compress():
    (layers,) = changes.random_image("full", 4).images.values()
    assert 4 << 20 < layers[0].packed.stat().st_size < 1.001 * (4 << 20)


def on_card(tmp_path, plan):
    card = cards.mounted(tmp_path / "card", PI_FILES)
    done = ctbench("add", card, "--plan", plan)
    assert done.exit_code == 0, done.stderr
    return planning.load_from_card(card / "ctbench")


@cards.needs("skopeo", "umoci")
def test_two_images_keep_their_layers_and_each_its_own_command(tmp_path):
    base = [member("lib/c", b"library")]
    (tmp_path / "next.tar").write_bytes(oci(Image(base, [member("app", b"2")], Cmd=["two"])))
    first = oci(Image(base, [member("app", b"1")], Cmd=["one"]))
    (tmp_path / "app.tar").write_bytes(first)
    plan = on_card(tmp_path, plan_of(tmp_path, f'{APP}[update]\nto = "next.tar"').path)
    old, new = map(choice.maker(plan, tmp_path / "unused"), ("old", "release"))
    assert differences(old, new) == ([1], {"app"}, set())
    assert [one.services[0].command for one in (old, new)] == [["one"], ["two"]]

    digests = application_checksums(plan)
    (tmp_path / "next.tar").write_bytes(oci(Image(base, [member("app", b"3")], Cmd=["two"])))
    assert ctbench("add", tmp_path / "card", "--plan", tmp_path / "plan.toml").exit_code == 0
    assert application_checksums(plan) != digests
    assert ctbench("add", tmp_path / "card", "--plan", "smoke").exit_code == 0
    assert not list((tmp_path / "card").rglob("update-*"))


@projects.needs_compose[0]
@projects.needs_compose[1]
def test_two_compose_files_each_bring_their_images_and_files(tmp_path):
    text = "services: {web: {image: app, volumes: ['./page:/srv/page']}}"
    for name in ("1", "2"):
        image = Image(projects.BASE, [member("app", name.encode())])
        projects.project(tmp_path / name, text, {"app:latest": image}, page=name)
    given = 'compose = "1/compose.yaml"\n[update]\nto = "2/compose.yaml"'
    plan = on_card(tmp_path, plan_of(tmp_path, given).path)
    assert plan[planning.SUITES] == ["idle", "application", "storage", "update"]
    old, new = map(choice.maker(plan, tmp_path / "unused"), ("old", "release"))
    assert differences(old, new) == ([1], {"app"}, set())
    for release, page in ((old, b"1"), (new, b"2")):
        (mount,) = release.services[0].mounts
        with tarfile.open(release.volumes) as tar:
            inside = mount.source.removeprefix(f"{release.volumes_folder}/")
            assert tar.extractfile(inside).read() == page


def test_files_below_a_mount_are_not_held_to_the_image():
    names = ["data/latest", "database", "etc/app.conf", "etc/app.conf.d/x", "run/pid"]
    layer = releases.keep_layer(io.BytesIO(archives.tar([*map(member, names)])))
    mounts = (Mount("volume", "/data"), Mount("file", "/etc/app.conf"))
    service = Service("app", ["x"], image="app", mounts=mounts, tmpfs=(("/run", ""),))
    release = releases.Release("old", [service], {"app": [layer]}, {})
    assert set(release.uncovered_files("app")) == {"database", "etc/app.conf.d/x"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('suites = ["idle"]\n[update]\ncuts = 5', "update.cuts has no effect without"),
        ('[update]\nto = "next.tar"', "no application to update"),
        (f'{APP}[update]\nto = "compose.yaml"', "One release is a compose file"),
        ('compose = "c.yaml"\n[update]\nto = "next.tar"', "One release is a compose file"),
        (f'{APP}[application.b]\nimage = "b.tar"\n[update]\nto = "n.tar"', "a single application"),
    ],
)
def test_a_plan_that_could_not_update_is_refused_at_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        plan_of(tmp_path, text)
    assert raised.value.line == len(text.splitlines()) + 1


def test_more_cuts_continue_a_plan_and_take_longer(tmp_path):
    few, many = (plan_of(tmp_path, f"[update]\ncuts = {count}") for count in (2, 20))
    assert few.digest() == many.digest()
    assert planning.estimate(few).seconds < planning.estimate(many).seconds


def test_plan_names_the_changes_and_warns_of_cuts(tmp_path):
    plan = plan_of(tmp_path, '[update]\nchanges = ["line"]\ncuts = 3')
    said = ctbench("plan", plan.path).stdout
    assert "Updates      one line\nPower cuts   3; they can ruin a card" in said


def test_the_power_is_cut_only_on_a_system_of_ctbenchs_own(tmp_path, monkeypatch):
    plan = plan_of(tmp_path, "[update]\ncuts = 2")
    monkeypatch.setattr(paths, "OWN_SYSTEM", tmp_path / "own-system")
    assert "not ctbench's own" in choice.why_no_cuts(plan, engine_specs()["docker"])
    paths.OWN_SYSTEM.touch()
    assert (
        choice.why_no_cuts(plan, engine_specs()["docker"]),
        bool(choice.why_no_cuts(plan, engine_specs()["kvm"])),
    ) == ("", True)


@given(st.integers(0, 2**32 - 1), st.floats(0.1, 1000))
def test_moments_are_seeded_and_half_of_them_fall_into_the_update(seed, seconds):
    moments = [cut_moments.sampled(seed, number, seconds) for number in range(1, 11)]
    assert moments == [cut_moments.sampled(seed, number, seconds) for number in range(1, 11)]
    assert moments != [cut_moments.sampled(seed + 1, number, seconds) for number in range(1, 11)]
    assert [one["phase"] for one in moments] == ["during", "after"] * 5
    longest = {"during": seconds + 0.001, "after": cuts.AFTER_SECONDS}
    assert all(0 <= one["seconds"] <= longest[one["phase"]] for one in moments)


OLD, NEW = {"i": {"a": (1, 5), "b": (2, 5)}}, {"i": {"a": (3, 6), "b": (4, 6)}}


@pytest.mark.parametrize(
    ("seen", "wrong"),
    [
        (OLD["i"], []),
        (NEW["i"], []),
        ({"a": (3, 6), "b": (0, 6)}, ["/b"]),
        ({"a": (3, 6)}, ["/b"]),
        ({"a": (1, 5), "b": (4, 6)}, ["/b"]),
    ],
    ids=["old", "new", "emptied", "lost", "half of each"],
)
def test_an_image_is_whole_only_as_one_of_the_releases(seen, wrong):
    assert integrity.wrong_files({"i": seen}, [OLD, NEW], by_time=True) == wrong
