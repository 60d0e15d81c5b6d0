"""Run by the init script, with the seconds since the kernel's start. Leaves it an order."""

import sys
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.selector.selector import Selector

Path("/run/ctbench-order").write_text(Selector(Commands(120), float(sys.argv[1])).decide())
