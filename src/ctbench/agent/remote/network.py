"""With no reboot, takes back what ctbench's engines did to the network, and nothing else.

The owner's services go on running meanwhile, and may change the firewall themselves.
"""

import json
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypedDict

from ctbench.agent import paths
from ctbench.agent.instruments import processes
from ctbench.agent.remote.systemd import COMMANDS
from ctbench.formats.engines.native.placement import BRIDGE_SUBNET

# Docker's default bridge, which no container uses. With none at all, it would delete the owner's
# docker0. These addresses are reserved for documentation.
SPARE_BRIDGE, _SPARE_ADDRESS = "ctbench-spare", "198.51.100.253/30"
SUBNETS = (BRIDGE_SUBNET, "198.51.100.252/30")

_NOTED = paths.RUNTIME / "network.json"
_FORWARDING = "/proc/sys/net/ipv4/ip_forward"
_SWITCHES = (_FORWARDING, "/proc/sys/net/bridge/bridge-nf-call-ip*tables")
# By engine, the chains and the nftables table that it shares among all its networks.
_CHAINS = {"docker": ("DOCKER", "BALENA"), "podman": ("NETAVARK", "CNI-")}
_TABLES = {"docker": "docker-bridges", "podman": "netavark"}
_IPTABLES_OWN = ("filter", "mangle", "nat", "raw")
_ROUTING_CHAINS = ("FORWARD", "OUTPUT", "POSTROUTING", "PREROUTING")
_OUR_ADDRESS = re.compile(r"(?<!\d)172[._]31[._]99[._]\d|198\.51\.100\.25[2-5]")


class _Noted(TypedDict):
    switches: dict[str, str]
    rules: dict[str, str]
    tables: list[str]


def make_spare_bridge() -> str:
    if not Path("/sys/class/net", SPARE_BRIDGE).exists():
        COMMANDS.run("ip", "link", "add", SPARE_BRIDGE, "type", "bridge")
        COMMANDS.run("ip", "address", "add", _SPARE_ADDRESS, "dev", SPARE_BRIDGE)
    return SPARE_BRIDGE


def prepare() -> None:
    """Notes how things stand before a turn, and lets its containers reach each other."""
    put_back()
    files = (file for pattern in _SWITCHES for file in Path("/").glob(pattern[1:]))
    noted = _Noted(
        switches={str(file): file.read_text() for file in files},
        rules={name: _saved(name) for name in ("iptables", "ip6tables") if shutil.which(name)},
        tables=_nft_tables(),
    )
    _NOTED.write_text(json.dumps(noted))
    # The owner's Docker leaves this policy, which also stops other engines' bridged traffic.
    if ":FORWARD DROP" in noted["rules"].get("iptables", ""):
        within = ("-s", BRIDGE_SUBNET, "-d", BRIDGE_SUBNET)
        COMMANDS.run("iptables", "-w", "-A", "FORWARD", *within, "-j", "ACCEPT")


def put_back() -> None:
    """Once ctbench's engines have ended. It does nothing unless something was noted."""
    if not _NOTED.exists():
        return
    before: _Noted = json.loads(_NOTED.read_text())
    in_use, links = _engines_in_use(), _remove_addresses()
    # Docker closes FORWARD when it is the one to turn forwarding on.
    reopens = not in_use and before["switches"][_FORWARDING].strip() == "0"
    for name, saved in before["rules"].items():
        if script := removal(saved, _saved(name), links, in_use, reopens):
            (file := paths.RUNTIME / name).write_text(script)
            COMMANDS.run(f"{name}-restore", "--wait=60", "--noflush", file)
    for table in _nft_tables():
        if table.split()[-1] in (*_IPTABLES_OWN, *_TABLES.values()):
            listing = COMMANDS.run("nft", "--handle", "list", "table", table, check=False)
            for command in nft_removal(table, listing, table not in before["tables"], in_use):
                COMMANDS.run("nft", command)
    if not in_use:  # Or the owner's containers may have come to need them.
        for switch, value in before["switches"].items():
            if Path(switch).read_text() != value:
                Path(switch).write_text(value)
    _NOTED.unlink()


def _engines_in_use() -> set[str]:
    """Those of the owner's that may have added rules meanwhile."""
    engines = {"dockerd": "docker", "balenad": "docker", "conmon": "podman"}
    owners = (one for one in processes.processes() if "/ctbench" not in one.cgroup)
    return {engines[one.name] for one in owners if one.name in engines}


def _remove_addresses() -> set[str]:
    """Returns the links that went with them."""
    links = set()
    for subnet in SUBNETS:
        listing = COMMANDS.run("ip", "-o", "address", "show", "to", subnet)
        for link, address in re.findall(r"^\d+: (\S+) +inet (\S+)", listing, re.MULTILINE):
            if link == "lo":
                COMMANDS.run("ip", "address", "del", address, "dev", link)
            else:
                COMMANDS.run("ip", "link", "del", link)
                links.add(link)
    return links


def removal(
    before: str, after: str, links: Collection[str], in_use: Collection[str], reopens: bool
) -> str:
    """What `iptables-restore --noflush` needs, from two outputs of `iptables-save`."""
    shared = tuple(start for starts in _CHAINS.values() for start in starts)
    unused = tuple(start for name in _CHAINS.keys() - in_use for start in _CHAINS[name])

    def is_ours(rule: str) -> bool:
        _, chain, *words = rule.split()
        if chain == "DOCKER-USER":  # It is there for the owner's own rules.
            return chain.startswith(unused) and words == ["-j", "RETURN"]
        if chain.startswith(unused) or _target(rule).startswith(unused):
            return True
        is_about_us = bool(_OUR_ADDRESS.search(rule) or {*links} & {*words})
        return is_about_us and (chain in _ROUTING_CHAINS or chain.startswith(shared))

    script, earlier = [], _by_table(before)
    for table, lines in _by_table(after).items():
        new = [*(Counter(lines) - Counter(earlier.get(table, ()))).elements()]
        ours = [line for line in new if line.startswith("-A ") and is_ours(line)]
        rest = [line for line in Counter(lines) - Counter(ours) if line.startswith("-A ")]
        needed = {name for rule in rest for name in (rule.split()[1], _target(rule))}
        chains = (line[1:].split()[0] for line in new if line.startswith(":"))
        steps = [f"-D{rule[2:]}" for rule in ours]
        steps += [f"-X {name}" for name in chains if name.startswith(shared) and name not in needed]
        if reopens and table == "filter" and ":FORWARD DROP" in new:
            steps.append("-P FORWARD ACCEPT")
        if steps:
            script += [f"*{table}", *steps, "COMMIT"]
    return "".join(f"{line}\n" for line in script)


def nft_removal(table: str, listing: str, is_new: bool, in_use: Collection[str]) -> Iterator[str]:
    """nft's commands for one table, such as `ip nat`, which `nft --handle` has listed."""
    chain, rules = "", []
    for text, handle in re.findall(r"^\s*(.*) # handle (\d+)$", listing, re.MULTILINE):
        if text.startswith("chain "):
            chain = text.split()[1]
        elif not text.startswith("table "):
            rules.append((chain, text, handle))
    name = table.split()[-1]
    if name in _IPTABLES_OWN:
        if is_new and not rules and "policy drop" not in listing:
            yield f"delete table {table}"
    elif is_new and not _is_shared(name, listing, in_use):
        yield f"delete table {table}"
    else:
        chains = [one for one in re.findall(r"chain (\S+) \{", listing) if _OUR_ADDRESS.search(one)]
        for chain, text, handle in rules:
            if chain and (chain in chains or _OUR_ADDRESS.search(text)):
                yield f"delete rule {table} {chain} handle {handle}"
        yield from (f"delete chain {table} {chain}" for chain in chains)


def _is_shared(table: str, listing: str, in_use: Collection[str]) -> bool:
    """Whether an engine of the owner's may have put rules into the table meanwhile."""
    if table not in (_TABLES[engine] for engine in in_use):
        return False
    if table != _TABLES["podman"]:
        return True
    networks = re.findall(r"chain (nv_\S+) \{", listing)  # netavark has chains for each.
    return not all(map(_OUR_ADDRESS.search, networks))


def _target(rule: str) -> str:
    found = re.search(r" -[jg] (\S+)", rule)
    return found[1] if found else ""


def _by_table(saved: str) -> dict[str, list[str]]:
    """Without the chains' counters, which change by themselves."""
    tables = re.findall(r"^\*(\w+)\n(.*?)^COMMIT$", saved, re.MULTILINE | re.DOTALL)
    counters = re.compile(r" \[\d+:\d+\]$", re.MULTILINE)
    return {name: counters.sub("", lines).splitlines() for name, lines in tables}


def _saved(program: str) -> str:
    return COMMANDS.run(f"{program}-save")


def _nft_tables() -> list[str]:
    listing = COMMANDS.run("nft", "list", "tables", check=False) if shutil.which("nft") else ""
    return re.findall(r"^table (\w+ \S+)$", listing, re.MULTILINE)
