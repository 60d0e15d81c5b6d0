"""A built shootout image in QEMU, with its power cut and its partitions damaged.

    CTBENCH_SHOOTOUT_IMAGE=ctbench-image-shootout-qemuarm64.rootfs.wic.xz \\
        pytest tests/agent/selector

Two engines are enough, and much the quickest. Killing QEMU loses what the guest had not yet written
to its disk; a real card may also lose what it had acknowledged.
"""

import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest

from ctbench.cards import collection, image
from ctbench.cards.fat import BootPartition
from ctbench.formats import records
from ctbench.targets.protocol import Timeouts
from ctbench.targets.qemu import images

IMAGE = os.environ.get("CTBENCH_SHOOTOUT_IMAGE")
pytestmark = pytest.mark.skipif(not IMAGE, reason="set CTBENCH_SHOOTOUT_IMAGE to a built image")

PLAN = """boots = {boots}
iterations = 1
suites = ["idle"]
retries = {retries}
deadline_seconds = 60
shootout.seed = {seed}
idle.seconds = 2
"""
# The line after which the power goes, and at most how many seconds later.
MOMENTS = {
    "first boot": ("taking in the payload", 12),
    "measuring": ("idle, iteration", 5),
    "writing results": ("saved record", 0.15),
    "switching roots": ("switching roots|rebooting", 5),
}


class Card:
    def __init__(self, folder, seed=1):
        self.disk, self.seed, self.said = folder / "card.img", seed, []
        images.copy(Path(IMAGE), self.disk)
        self.guest = images.guest("card", self.disk, folder / "console.log", images.Size(cpus=1))
        self.roots = dict(enumerate(image.partitions(self.disk)[2:]))

    def plan(self, boots, retries=3):
        text = PLAN.format(boots=boots, seed=self.seed, retries=retries)
        BootPartition(self.disk).write("ctbench/ctbench.toml", text.encode())

    def boot(self, cut_at=None, skip=0, seconds_later=0):
        """To the end, or until the power is cut after a matching line, the first `skip` aside."""
        with self.guest.run(Timeouts(next_line=600)) as running:
            while not running.outcome:
                time.sleep(0.01)
                self.said += (lines := running.poll())
                skip -= sum(bool(cut_at and re.search(cut_at, line)) for line in lines)
                if skip < 0:
                    time.sleep(seconds_later)
                    running.process.kill()
                    running.process.wait()
                    self.said += running.poll()
                    return "cut"
            assert running.process.poll() == 0, "the card did not power off"
            return running.outcome.status

    def runs(self):
        output = self.disk.with_name(f"results-{len(self.said)}")
        found = collection.collect(self.disk, output).runs
        decoded = (records.decode((run / "records.jsonl").read_bytes()) for run in found)
        names = (f"{run.parent.name}/{run.name}" for run in found)
        return {name: one.records for name, one in zip(names, decoded, strict=True)}

    def measured(self):
        whole = (run for run in self.runs().values() if run[-1]["type"] == "end")
        return sorted(
            (run[0]["shootout"]["round"], run[0]["engine"])
            for run in whole
            if run[0]["role"] == "measure"
        )

    def problems(self):
        every = ((run[0], record) for run in self.runs().values() for record in run)
        return [
            (head["engine"], head["role"], r["failure"]["kind"])
            for head, r in every
            if "failure" in r
        ]

    def in_root(self, number, *requests):
        """Changes a root between boots, and returns its engine."""
        device = f"{self.disk}?offset={self.roots[number].start}"
        subprocess.run(["e2fsck", "-fy", device], capture_output=True)
        script = "\n".join([*requests, "cat /etc/default/ctbench"])
        done = subprocess.run(
            ["debugfs", "-w", "-f", "-", device], input=script, text=True, capture_output=True
        )
        assert done.stderr.splitlines()[1:] == []
        return re.search(r"CTBENCH_ENGINE=(\S+)", done.stdout)[1]

    def add_script(self, number, place, script):
        file = self.disk.with_name("script")
        file.write_text(script)
        file.chmod(0o755)
        return self.in_root(number, f"cd {Path(place).parent}", f"write {file} {Path(place).name}")


@pytest.fixture
def card(tmp_path, request):
    yield (made := Card(tmp_path, getattr(request, "param", 1)))
    made.disk.unlink()


@pytest.mark.parametrize("card", [1, 2], indirect=True)
def test_after_ten_power_cuts_the_card_finishes_with_all_that_was_saved(card):
    chance, rounds = random.Random(card.seed), 1
    later = ["measuring", "writing results"] * 3 + ["switching roots"] * 2
    chance.shuffle(later)
    # Once in each engine's first boot.
    cuts = [("first boot", 0), ("first boot", 1), *((moment, 0) for moment in later)]
    card.plan(rounds, retries=len(cuts))
    for moment, skip in cuts:
        line, longest = MOMENTS[moment]
        while (ending := card.boot(line, skip, chance.uniform(0, longest))) == "done":
            card.plan(rounds := rounds + 1, retries=len(cuts))
        assert ending == "cut", moment
        print(f"seed {card.seed}: cut while {moment}, after: {card.said[-1]}")
    assert card.boot() == "done"

    runs, measured = card.runs(), card.measured()
    saved = re.findall(r"saved record (\d+) of (\S+)", "\n".join(card.said))
    assert [(count, run) for count, run in saved if len(runs[run]) < int(count)] == []
    assert len(saved) >= len(measured) == len(set(measured)) == rounds * len(card.roots)
    print(f"seed {card.seed}: finished {rounds} rounds with all {len(saved)} reported records")


def test_damage_to_a_store_a_root_and_the_boot_partition(card):
    """One card's life, since each boot takes most of a minute."""
    jumps = "while sleep 1; do date -s @$((RANDOM * 50000)); done > /dev/null 2>&1"
    hook = "/etc/systemd/system/ctbench-agent.service.d"
    card.in_root(0, f"mkdir {hook}")
    engine = card.add_script(0, f"{hook}/jump.conf", "[Service]\nExecStartPre=/usr/bin/jump\n")
    card.add_script(
        0, "/usr/bin/jump", f"#!/bin/sh\nsystemd-run sh -c '{jumps.replace('$', '$$')}'"
    )
    card.plan(1)
    assert card.boot() == "done"
    windows = [r["window_s"] for run in card.runs().values() for r in run if "window_s" in r]
    assert all(2 <= end - start < 4 for start, end in windows)
    assert len(windows) == len(card.roots)

    card.plan(2)
    assert card.boot(f"{engine} .*idle, iteration") == "cut"
    card.in_root(
        0, f"rm /var/lib/ctbench/{engine}/images/payload/usr/bin/mbw", f"rm {hook}/jump.conf"
    )
    assert card.boot() == "done"
    assert card.problems() == [(engine, "setup", "damaged-store")]
    assert len(card.measured()) == 2 * len(card.roots)

    card.add_script(0, f"{hook}/ro.conf", "[Service]\nExecStartPre=mount -o remount,ro /boot\n")
    fill = "[Service]\nExecStartPre=-sh -c 'cat /dev/zero > /boot/filler'\n"
    card.in_root(1, f"mkdir {hook}")
    other = card.add_script(1, f"{hook}/fill.conf", fill)
    card.plan(3)
    assert card.boot() == "failed"
    subprocess.run(
        ["mdel", "-i", f"{card.disk}@@{image.partitions(card.disk)[0].start}", "::filler"],
        check=True,
    )
    assert "Make room" in " ".join(card.said[-2:])
    card.boot()
    assert "Make room" not in " ".join(card.said[-2:])
    assert len(card.measured()) == 3 * len(card.roots)
    assert {(engine, "measure", "card-unwritable"), (other, "measure", "card-full")} <= set(
        card.problems()
    )

    card.in_root(0, "rm /usr/sbin/init")
    card.add_script(0, "/usr/sbin/init", "#!/bin/sh\nexec sleep 9999\n")
    card.in_root(1, f"rm {hook}/fill.conf", "symlink /etc/systemd/system/sysinit.target /dev/null")
    card.plan(4, retries=0)
    assert card.boot() == "failed"
    assert {(engine, "setup", "failed-root"), (other, "setup", "failed-root")} <= set(
        card.problems()
    )
