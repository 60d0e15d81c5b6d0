"""What the engines and the plan add to the guest and to its cards. Nothing is booted."""

import pytest
from support import archives, cards
from support.archives import Image, member, oci
from support.cards import ctbench

from ctbench.applications.preparation import prepared
from ctbench.cards import image, roots
from ctbench.cards.fat import BootPartition
from ctbench.formats import planning
from ctbench.hostutil import programs
from ctbench.targets.demo import base, flow, guests, host
from ctbench.targets.demo.packages import DEFAULT_ENGINES, OF_ENGINES
from ctbench.targets.session import Result


@pytest.fixture
def requested(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(host, "missing_packages", list)

    unread = Result(unread={"lxc": "none"})

    def request(*options):
        seen = []
        monkeypatch.setattr(flow, "run", lambda one, *_: seen.append(one) or unread)
        ctbench("demo", "-o", tmp_path, *options)
        return seen[0]

    return request


def test_only_a_further_engine_makes_another_guest(requested):
    assert requested().engines == list(DEFAULT_ENGINES)
    assert requested("--all-engines").engines == list(OF_ENGINES)
    for options in [(), ("--engine", "nspawn", "--engine", "lxc-unprivileged")]:
        assert base.cached(requested(*options).packages) == base.cached()
    incus = base.cached(requested("--engine", "incus").packages)
    assert incus.extras == ("incus-base", "incus-client")
    assert incus.folder != base.cached().folder


def test_tools_come_only_with_their_suite(requested, monkeypatch):
    monkeypatch.setattr(flow, "OF_SUITES", {"idle": ["wanted"], "network": ["unwanted"]})
    assert base.cached(requested().packages).extras == ("wanted",)


def test_another_architecture_has_its_own_guest_and_never_kvm(requested, monkeypatch):
    own = host.architecture().debian
    (other,) = host.BY_DEBIAN_NAME.keys() - {own}
    asked_for = []
    monkeypatch.setattr(host, "missing_packages", lambda *names: asked_for.extend(names))
    monkeypatch.setattr(host, "kvm_machine", lambda kernel: "KVM")

    native = base.cached((), requested("--architecture", own).architecture)
    assert (native, native.machine(kvm=True), asked_for) == (base.cached(), "KVM", [])

    foreign = base.cached((), requested("--architecture", other).architecture)
    assert foreign.folder != native.folder
    assert foreign.machine(kvm=True) == host.architecture(other).emulated
    assert "qemu-user-static" in [programs.DEBIAN_PACKAGES[name] for name in asked_for]


@cards.needs("skopeo", "umoci", "mcopy", "sfdisk", "resize2fs")
def test_a_card_grows_by_what_its_applications_need(tmp_path):
    system, size = base.Base(tmp_path), 6_000_000
    programs.run("mke2fs", "-q", "-t", "ext4", system.root, "8M").check_returncode()
    before = system.root.read_bytes()
    plan = planning.load(str(archives.plan(tmp_path, oci(Image([member("zeros", bytes(size))])))))
    factory = guests.GuestFactory(system, host.architecture().emulated, tmp_path / "cards")
    with prepared(plan, "arm64", print) as applications:
        factory.make_card("lxc", plan.text, {"/agent": b"a"}, applications=applications)
    disk = factory.disk("lxc")
    assert BootPartition(disk).has(archives.ROOT)
    assert roots.of_engines(disk)[0].free_bytes > 3 * size
    root = f"{disk}?offset={image.partitions(disk)[1].start}"
    assert programs.run("e2fsck", "-fn", root).returncode == 0
    assert (system.root.read_bytes(), list(factory.folder.iterdir())) == (before, [disk])
