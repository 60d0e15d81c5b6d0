"""Imports point one way. pyproject.toml has the rules."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

from importlinter.cli import lint_imports

from ctbench.targets import device_side

ROOT = Path(__file__).parents[1]


def test_the_layers_hold():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_two_classes_share_a_name():
    modules = (ast.parse(file.read_bytes()) for file in (ROOT / "src").rglob("*.py"))
    names = Counter(n.name for one in modules for n in one.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def imported_by(file):
    """Inside functions too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_device_needs_only_the_standard_library():
    files = device_side.files("ctbench", device_side.AGENT)
    assert "agent/remote/rpc.py" in files
    for name in (name for name in files if name.endswith(".py")):
        may_use_libraries = name.startswith(("agent/peer/", "workloads/"))
        allowed = {"ctbench", "jeepney", "serial"} if may_use_libraries else {"ctbench"}
        assert set(imported_by(files[name])) - sys.stdlib_module_names <= allowed, name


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
