"""Variants in the demo's guest."""

import re

from support import guest

from ctbench.analysis.compare.findings import analyse
from ctbench.analysis.load.sources import load
from ctbench.targets.demo import overlay

pytestmark = guest.needed

PLAN = """preset = "smoke"
suites = ["idle"]
iterations = 1
idle.seconds = 3
"""
# What each boot finds before the agent has changed anything.
LOOK = """echo "found: $(cat /etc/docker/daemon.json 2>/dev/null)$(grep -c zram /proc/swaps)" \\
    "$(find /var/log/journal -type f | wc -l)."
"""
# Each attempt to start the daemon says in which boot it is, and whether it has the variant's file.
ANNOUNCE = b"""[Service]
ExecStartPre=sh -c 'echo "dockerd in $$(cat /proc/sys/kernel/random/boot_id) has \\
$$(cat /etc/docker/daemon.json | grep -c userland-proxy)" > /dev/console'
"""


def by_row(records):
    rows = {}
    for record in records:
        if record["type"] == "run":
            own = rows.setdefault((record["engine"], record["role"]), [])
        own.append(record)
    return rows


def proofs(records):
    return [record.get("proofs") for record in records if record["type"] == "settings"][-1]


def test_a_variant_proves_itself_and_leaves_nothing_after_a_power_cut(tmp_path):
    plan = f"""{PLAN}boots = 1
    only = ["baseline-kept"]
    [variant.kept]
    engine = "baseline"
    zram_mib = 32
    persistent_journal = true
    """
    files = guest.unit("look", LOOK, before_agent=True)
    with guest.card("baseline", tmp_path, plan, files) as card:
        assert card.boot(cut_power_at="testing each workload") is None
        assert card.boot().status == "done"
        rows, console = by_row(card.records()), card.console()
    assert console.count("found: ") == console.count("found: 0 0.") >= 2
    measured = rows["baseline-kept", "measure"]
    assert measured[0]["variant"]["keys"] == {"zram_mib": "32", "persistent_journal": "true"}
    assert proofs(measured).keys() == {"zram_mib", "persistent_journal"}


@guest.long
def test_dockers_settings_take_effect_or_fail_and_never_reach_the_next_row(tmp_path):
    plan = f"""{PLAN}boots = 1
    [variant.lean]
    engine = "docker"
    settings.userland-proxy = false
    settings.storage-driver = "overlayfs"
    settings.features.containerd-snapshotter = true
    environment.GOGC = "50"
    [variant.typo]
    engine = "docker"
    containerd.oom_scor = 1
    """
    # As in a Yocto image, where the daemon starts before the agent.
    link = overlay.Link("/usr/lib/systemd/system/docker.service")
    files = {f"{overlay.UNITS}/multi-user.target.wants/docker.service": link}
    files[f"{overlay.UNITS}/docker.service.d/announce.conf"] = ANNOUNCE
    with guest.card("docker", tmp_path, plan, files) as card:
        assert "containerd has no key containerd.oom_scor" in card.boot().cause
        rows, console = by_row(card.records()), card.console()
    for row, has in (("docker", "0"), ("docker-lean", "1")):
        boot = rows[row, "measure"][0]["boot_id"]
        assert {*re.findall(rf"dockerd in {boot} has +(\d)", console)} == {has}
    assert "next is docker: boot 1/1" in console
    assert ("docker-typo", "measure") not in rows
    stores = [
        rows[row, "measure"][1]["settings"]["storage driver"] for row in ("docker", "docker-lean")
    ]
    assert stores == ["overlay2", "overlayfs"]
    assert "no proxy process" in proofs(rows["docker-lean", "setup"])["settings.userland-proxy"]


@guest.long
def test_two_variants_with_the_same_settings_are_equivalent(tmp_path):
    twins = "".join(
        f'[variant.{name}]\nengine = "docker"\nsettings.log-driver = "local"\n' for name in "ab"
    )
    plan = f'{PLAN}boots = 3\nonly = ["docker-a", "docker-b"]\n{twins}'
    with guest.card("docker", tmp_path, plan) as card:
        assert card.boot().status == "done"
        card.records()
    findings = analyse(load([tmp_path / "results"]), "docker-a")
    assert findings.by_metric["idle.memory_corrected"].comparisons[0].verdict == "equivalent"
