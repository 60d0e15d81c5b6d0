"""A user's text stays text in a unit."""

import os
import random
import re
import subprocess

from support import cards

from ctbench.formats.engines.native import units


@cards.needs("systemd-analyze")
def test_systemd_reads_back_each_word(tmp_path):
    generator = random.Random(7)
    words = [
        "".join(generator.choices("a \"'\\%$;#\n\t-é", k=generator.randrange(7)))
        for _ in range(200)
    ]
    unit = tmp_path / "trial.service"
    unit.write_text(units.text(Service=[units.command("ExecStart", "/bin/true", *words)]))
    debug = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    dump = subprocess.run(
        ["systemd-analyze", "verify", unit], env=debug, capture_output=True, text=True
    )
    line = dump.stdout.partition("Command Line: ")[2].partition("\n")[0]
    # The dump quotes as C does, and a $ is halved only when the command is run.
    quoted = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line)
    controls = {"n": "\n", "t": "\t"}
    read = (re.sub(r"\\(.)", lambda one: controls.get(one[1], one[1]), a or b) for a, b in quoted)
    assert [*read] == ["/bin/true", *(word.replace("$", "$$") for word in words)]


def test_a_device_has_the_name_that_systemd_gives_it():
    assert units.device("/dev/serial/by-id/usb-A_1") == r"dev-serial-by\x2did-usb\x2dA_1.device"
