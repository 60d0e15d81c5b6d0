"""The tool and the distro have one version number."""

from pathlib import Path

from ctbench.version import __version__


def test_the_distro_has_the_tools_version():
    distro = Path(__file__).parents[2] / "meta-ctbench/conf/distro/ctbench.conf"
    assert f'DISTRO_VERSION = "{__version__}"' in distro.read_text().splitlines()
