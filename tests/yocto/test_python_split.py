"""Yocto splits Python into many packages. Each recipe must ask for those that its code imports."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RECIPES = ["ctbench-workloads", "ctbench-agent"]
ROWS = Path(__file__).with_name("python-split.txt").read_text().splitlines()[1:]
NEEDS, MODULES = ({row.split(":")[0]: row.split(":")[n].split() for row in ROWS} for n in (1, 2))
# Part of the interpreter, and so of no package.
BUILT_IN = {"atexit", "errno", "itertools", "pwd", "sys", "time"}

# Imports its second argument's modules, where no file can be found but its first's.
IMPORT_WITH_ONLY = """
import sys
from _frozen_importlib_external import PathFinder

class Lacking:
    def find_spec(name, path=None, target=None):
        if not path and name not in present and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"no package of the recipe holds {name}", name=name)

present, wanted = (words.split() for words in sys.argv[1:])
sys.meta_path.insert(sys.meta_path.index(PathFinder), Lacking)
for name in wanted:
    __import__(name)
"""


def text_of(recipe):
    return (ROOT / f"recipes-benchmarks/ctbench/{recipe}.bb").read_text()


def packages_of(recipe):
    named = re.search(r'RDEPENDS:\$\{PN\} \+= "(.*?)"', text_of(recipe), re.DOTALL)[1].split()
    found = {name.removeprefix("python3-") for name in named} & set(NEEDS)
    found = found.union(*(packages_of(name) for name in named if name in RECIPES))
    while more := {need for name in found for need in NEEDS[name]} - found:
        found |= more
    return found


def modules_in(packages):
    return {module for package in packages for module in MODULES[package]}


def standard_imports(recipe):
    """Those inside functions too, which a run reaches late or never."""
    parts = [ROOT / "src" / part for part in re.findall(r"file://(ctbench/\S+)", text_of(recipe))]
    files = [file for part in parts for file in (part.rglob("*.py") if part.is_dir() else [part])]
    files = [file for file in files if file.parent.name != "remote"]  # No image has it.
    names = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    return {name for name in names if name.split(".")[0] not in ("ctbench", "jeepney", "serial")}


def import_with_only(packages, names):
    arguments = (" ".join(modules_in(packages)), " ".join(sorted(names)))
    command = [sys.executable, "-I", "-S", "-c", IMPORT_WITH_ONLY, *arguments]
    return subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_asks_for_all_that_its_code_imports(recipe):
    imported = {name.split(".")[0] for name in standard_imports(recipe)}
    assert imported
    lacking = imported - BUILT_IN - modules_in(packages_of(recipe))
    assert {name: [p for p in MODULES if name in MODULES[p]] for name in lacking} == {}


@pytest.mark.skipif(sys.version_info[:2] != (3, 14), reason="needs Yocto's Python, 3.14")
@pytest.mark.parametrize("recipe", RECIPES)
def test_and_for_all_that_those_import_in_turn(recipe):
    assert import_with_only(packages_of(recipe), standard_imports(recipe)) == ""


@pytest.mark.skipif(sys.version_info[:2] != (3, 14), reason="needs Yocto's Python, 3.14")
def test_a_package_that_only_the_library_needs_is_missed():
    assert "holds html" in import_with_only(
        packages_of("ctbench-agent") - {"html"}, ["http.server"]
    )
