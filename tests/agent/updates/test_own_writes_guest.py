"""An application that rewrites a file of its image only after a power cut, in the guest."""

import pytest
from support import archives, cards, guest, shell_image
from support.archives import member

from ctbench.applications import preparation
from ctbench.formats import cuts, planning

pytestmark = [guest.needed, guest.long, cards.needs("skopeo", "umoci")]

PLAN = """preset = "smoke"
boots = 1
iterations = 1
suites = ["update"]

[application.app]
image = "1.tar"
ready_log = "ready"

[update]
to = "2.tar"
means = ["plain"]
cuts = 1
"""
# A setting of the kernel is something that the guest can change and every container can read.
FLAG = "/proc/sys/kernel/panic"
AFTER_A_CUT = f"""if [ -n "$(find /var/lib/ctbench -name armed.json)" ]
then echo 77 > {FLAG}; echo flagged; fi"""
PROGRAM = f"""read flag < {FLAG}
if [ $flag = 77 ]; then echo changed > /var/state || exit; fi
echo ready; exec sleep 9999"""


@pytest.mark.parametrize("engine", ["docker", "lxc"], ids=["overlay", "plain root"])
def test_a_file_that_the_application_rewrites_is_no_damage(engine, tmp_path):
    for release in "12":
        own = [member("var/state", b"new\n"), member("usr/share/release", release.encode())]
        image = shell_image.made(own, Cmd=["/bin/sh", "-c", PROGRAM], Env=["PATH=/bin"])
        (tmp_path / f"{release}.tar").write_bytes(archives.docker(image))
    (tmp_path / "plan.toml").write_text(PLAN)
    plan = planning.load(str(tmp_path / "plan.toml"))
    flagging = guest.unit("flag", AFTER_A_CUT, before_agent=True)
    with (
        preparation.prepared(plan, shell_image.ARCHITECTURE, print) as prepared,
        guest.card(engine, tmp_path, PLAN, flagging, applications=prepared) as card,
    ):
        assert card.boot().status == "done", card.console()[-3000:]
        records = card.records()

    assert "flagged" in card.console()
    (rehearsal,) = (one for one in records if one.get("suite") == cuts.REHEARSAL)
    assert rehearsal["facts"]["damaged on purpose"].startswith(cuts.OUTCOMES["damaged"])
    (cut,) = (one["cut"] for one in records if "cut" in one)
    assert cut["outcome"] != "damaged", cut
