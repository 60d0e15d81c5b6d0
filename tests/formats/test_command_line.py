import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctbench.formats.command_line import CommandLine, Option

LINE = CommandLine(
    "program",
    "Does something.",
    "program --sink here",
    [
        Option("sink", "ADDRESS"),
        Option("sink-port", "PORT", convert=int, default=8086),
        Option("load", "NAME", repeats=True, group="others"),
        Option("quiet", ""),
    ],
)
WORDS = "--sink --sink-port --sink- --si --load --load=a --quiet --q --quiet=1 7 -7 x -- -h --v"


def outcome(parse, words):
    try:
        return vars(parse(words))
    except SystemExit as end:
        return end.code


@given(st.lists(st.sampled_from([*WORDS.split(), ""]), max_size=4))
def test_it_reads_and_refuses_as_argparse_does(words):
    assert outcome(LINE.parse, words) == outcome(LINE.parser().parse_args, words)


def test_values_are_converted_and_gathered():
    read = LINE.parse(["--load", "a", "--sink-port=1", "--load=b"])
    assert vars(read) == {"sink": None, "sink_port": 1, "load": ["a", "b"], "quiet": False}


@pytest.mark.parametrize(
    "start",
    [
        "from ctbench.agent import main; main._command_line().parse(['--unattended'])",
        "from ctbench.agent.peer import main; main._COMMAND_LINE.parse(['--time-service'])",
    ],
)
def test_the_devices_programs_start_without_argparse(start):
    script = f"{start}; import sys; print({{'argparse', '_colorize'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
