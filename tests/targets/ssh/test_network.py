"""Which rules go after a turn with no reboot. test_guest.py has the real programs remove them."""

from ctbench.agent.remote import network


def saved(table, *lines):
    return "\n".join(["# Generated", f"*{table}", *lines, "COMMIT", ""])


def steps(before, after, in_use=(), reopens=False):
    return network.removal(before, after, {"br-1f"}, in_use, reopens).splitlines()


def test_rules_that_the_owner_added_or_removed_meanwhile_stay_as_they_are():
    before = saved("filter", ":FORWARD DROP [1:2]", "-A INPUT -p tcp --dport 23 -j DROP")
    after = saved(
        "filter",
        *(":FORWARD DROP [3:4]", ":DOCKER - [0:0]", ":DOCKER-USER - [0:0]", ":f2b-sshd - [0:0]"),
        *("-A INPUT -j f2b-sshd", "-A INPUT -s 172.31.99.0/24 -j ACCEPT"),
        *("-A FORWARD -i wg0 -j ACCEPT", "-A FORWARD -i br-1f -j ACCEPT"),
        *("-A FORWARD -o br-1f -j DOCKER", "-A DOCKER-USER -s 192.0.2.9/32 -j DROP"),
    )
    assert steps(before, after, reopens=True) == [
        "*filter",
        "-D FORWARD -i br-1f -j ACCEPT",
        "-D FORWARD -o br-1f -j DOCKER",
        "-X DOCKER",
        "COMMIT",
    ]
    assert steps(after, after) == []


def test_forwarding_is_reopened_only_where_docker_closed_it():
    after = saved("filter", ":FORWARD DROP [0:0]")
    assert "-P FORWARD ACCEPT" in steps("", after, reopens=True)
    assert steps("", after) == []


def test_chains_that_the_owners_podman_has_come_to_use_stay():
    ours, theirs = (
        f"-A NETAVARK_FORWARD -s {net}.0/24 -j ACCEPT" for net in ("172.31.99", "10.88.0")
    )
    after = saved(
        "filter", ":NETAVARK_FORWARD - [0:0]", "-A FORWARD -j NETAVARK_FORWARD", ours, theirs
    )
    assert steps("", after, in_use={"podman"}) == ["*filter", f"-D{ours[2:]}", "COMMIT"]
    assert "-X NETAVARK_FORWARD" in steps("", after)


def test_a_table_goes_only_if_it_is_new_and_nothing_of_the_owners_is_in_it():
    def commands(table, body, is_new=True, in_use=()):
        listing = f"table {table} {{ # handle 1\n{body}\n}}"
        return list(network.nft_removal(table, listing, is_new, in_use))

    empty = "chain OUTPUT { # handle 2\ntype nat hook output priority -100; policy accept;\n}"
    assert commands("ip nat", empty) == ["delete table ip nat"]
    assert commands("ip nat", empty, is_new=False) == []
    assert commands("ip nat", empty.replace("}", "tcp dport 8 redirect # handle 3\n}")) == []
    shared = (
        "chain FORWARD { # handle 2\nip saddr 10.88.0.0/16 accept # handle 3\n"
        "ip saddr 172.31.99.0/24 jump nv_1_172_31_99_0_nm24 # handle 4\n}\n"
        "chain nv_1_172_31_99_0_nm24 { # handle 5\nmasquerade # handle 6\n}"
    )
    assert commands("inet netavark", shared) == ["delete table inet netavark"]
    assert commands("inet netavark", shared, in_use={"podman"}) == ["delete table inet netavark"]
    shared += "\nchain nv_2_10_88_0_0_nm16 { # handle 7\nmasquerade # handle 8\n}"
    assert commands("inet netavark", shared, in_use={"podman"}) == [
        "delete rule inet netavark FORWARD handle 4",
        "delete rule inet netavark nv_1_172_31_99_0_nm24 handle 6",
        "delete chain inet netavark nv_1_172_31_99_0_nm24",
    ]
