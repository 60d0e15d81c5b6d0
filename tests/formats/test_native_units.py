"""A user's text stays text in a unit."""

import os
import random
import re
import subprocess

import pytest
from support import cards

from ctbench.formats.apps.services import Health, Service
from ctbench.formats.engines import engine_specs
from ctbench.formats.engines.native import files, units
from ctbench.formats.engines.native.deployment import Deployment, StackPaths, placed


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


@pytest.mark.parametrize("name", [name for name, one in engine_specs().items() if one.holds_stacks])
def test_a_stack_has_the_units_and_scripts_that_it_names_and_no_others(name):
    spec, layout = engine_specs()[name], StackPaths("plant")
    web = Service("web", ["serve"], "app", health=Health(("check",)), devices=(("/dev/a",) * 2,))
    stack = Deployment(spec, layout, [*placed(spec, layout, [web], frozenset())], {"web": "app"})
    found = files.files(stack)
    text = "".join(found.values())
    scripts = {path.name for path in found if path.parent == layout.scripts}
    assert scripts == set(re.findall(f"{layout.scripts}/([\\w-]+)", text))
    named = re.findall(r"plant[\w@-]+\.(?:service|timer)", text)
    written = {path.name.replace(".container", ".service") for path in found}  # As Quadlet does.
    assert {re.sub(r"@\w+", "@", unit) for unit in named} <= written
