"""Each engine's own share of the root that the demo's engines share."""

from ctbench.agent.instruments.store_size import allocated_mib, files_of_packages
from ctbench.targets.demo.installed import not_needed, packages_in

STATUS = """Package: dash
Essential: yes
Pre-Depends: libc (>= 2.38)

Package: libc
Description: a library
 Depends: podman

Package: lxc
Depends: libc:any, absent | dns-server (>= 2), nftables | iptables

Package: dnsmasq
Provides: dns-server (= 2.9), other

Package: iptables

Package: nftables

Package: podman
Depends: nftables, libc
Recommends: lxc
"""


def test_a_package_stays_if_something_that_is_wanted_depends_on_it():
    installed = list(packages_in(STATUS))
    assert not_needed(installed, ["iptables"]) == ["dnsmasq", "lxc", "nftables", "podman"]
    assert not_needed(installed, ["lxc", "iptables"]) == ["nftables", "podman"]
    assert not_needed(installed, ["podman"]) == ["dnsmasq", "iptables", "lxc"]


def test_other_packages_files_are_left_out_even_when_listed_through_a_link(tmp_path):
    root, lists = tmp_path / "root", tmp_path / "lists"
    (root / "usr/bin").mkdir(parents=True)
    (root / "bin").symlink_to("usr/bin")
    (root / "usr/bin/ours").write_bytes(b"x" * 2**20)
    alone = allocated_mib([root])
    (root / "usr/bin/theirs").write_bytes(b"x" * 2**21)
    lists.mkdir()
    (lists / "theirs:amd64.list").write_text(f"{root}/usr/bin\n{root}/bin/theirs\n")
    (lists / "ours.list").write_text(f"{root}/usr/bin/ours\n")
    assert allocated_mib([root], files_of_packages(["theirs"], lists)) == alone
