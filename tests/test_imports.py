"""Imports point one way. pyproject.toml has the rules."""

import subprocess
import sys
from pathlib import Path

from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]


def test_the_layers_hold():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_the_agent_loads_only_the_chosen_suites():
    script = (
        "import sys\n"
        "from ctbench.agent import main, suites\n"
        "from ctbench.formats import planning\n"
        "suites.selected(planning.load('lee'), 'iteration')\n"
        "print(*(name for name in sys.modules if name.startswith('ctbench.agent.suites.')))"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-S", "-c", script], cwd=ROOT / "src", text=True
    )
    assert loaded.split() == ["ctbench.agent.suites.network"]
