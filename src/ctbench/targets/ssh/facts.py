"""What a plain login shows of a device, and what it then lacks."""

import re
from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.errors import InputError
from ctbench.formats.remote import Blocker
from ctbench.hostutil import space
from ctbench.targets.logs import plain
from ctbench.targets.ssh import device_code
from ctbench.targets.ssh.link import SshConnection, last_words

_PROBE = Path(__file__).with_name("probe.sh")
_OLDEST_PYTHON = (3, 11)
_CONTROLLERS = ("cpu", "memory", "pids")


class Facts:
    def __init__(self, said: str) -> None:
        self._all: dict[str, list[str]] = {}
        for name, value in re.findall(r"^ctbench-fact (\w+) (.*)$", plain(said), re.MULTILINE):
            self._all.setdefault(name, []).append(value.strip())

    def first(self, name: str) -> str | None:
        return next(iter(self._all.get(name, ())), None)

    @property
    def is_root(self) -> bool:
        return self.first("user") == "0"

    @property
    def gets_root(self) -> bool:
        """With no password."""
        return self.is_root or (self.first("sudo") or "").endswith("works")

    @property
    def sudo_asks(self) -> bool:
        """It says the same to a user who may not use it at all."""
        return bool(re.search("password|authentication", self.first("sudo") or ""))

    @property
    def python(self) -> str | None:
        return next((path for version, path in self._pythons() if version >= _OLDEST_PYTHON), None)

    @property
    def lacking_modules(self) -> list[str]:
        """Yocto, and Debian's python3-minimal, leave parts of Python's library out."""
        listed = (line.partition(" ") for line in self._all.get("lacks", ()))
        return next((names.split() for path, _, names in listed if path == self.python), [])

    def needs(self, has_password: bool = False) -> Iterator[Blocker]:
        yield from self._root(has_password)
        if not self.python:
            found = ", ".join("{}.{}".format(*version) for version, _ in self._pythons()) or "none"
            yield Blocker(
                cause="ctbench needs Python {}.{} or later, and found {}.".format(
                    *_OLDEST_PYTHON, found
                ),
                remedy="Debian 12, Raspberry Pi OS 12 and Ubuntu 24.04 have it. On Ubuntu 22.04, "
                "install python3.11 beside the system's own.",
            )
        if self.lacking_modules:
            yield Blocker(
                cause=f"Python lacks the modules {', '.join(self.lacking_modules)}.",
                remedy="Install all of its library: python3 on Debian, python3-modules in Yocto.",
            )
        if not self.first("systemd"):
            yield Blocker(
                cause="It does not run systemd.", remedy="Measure a ctbench image instead."
            )
        yield from self._cgroups()

    def room(self, needed_bytes: int) -> Iterator[Blocker]:
        match = re.search(r" (\d+) +\d+% +(.*)", self.first("room") or "")
        if match and (free := int(match[1]) * 1024) < needed_bytes:
            yield Blocker(
                cause=f"{space.gb(needed_bytes)} are needed on {match[2]}, "
                f"and {space.gb(free)} are free.",
                remedy="Make room, or measure fewer engines with --engine.",
            )

    def _pythons(self) -> Iterator[tuple[tuple[int, int], str]]:
        for said in self._all.get("python", ()):
            if match := re.match(r"Python (\d+)\.(\d+)\S* (/.*)", said):
                yield (int(match[1]), int(match[2])), match[3]

    def _root(self, has_password: bool) -> Iterator[Blocker]:
        said = self.first("sudo")
        if self.gets_root or has_password:
            return
        remedy = "Log in as root, or as a user who may use sudo."
        if self.sudo_asks:
            remedy += " On a terminal ctbench asks for the password; a script needs NOPASSWD."
        why = "there is no sudo" if said is None else f"sudo refuses ({said})"
        yield Blocker(cause=f"ctbench needs root, and {why}.", remedy=remedy)

    def _cgroups(self) -> Iterator[Blocker]:
        present, file = self.first("controllers"), self.first("cmdline")
        place = f"the end of the one line in {file}" if file else "the kernel's command line"
        if present is None and not self.first("device_filter"):
            yield Blocker(
                cause="It does not use cgroup version 2, and its kernel "
                f"({self.first('kernel')}) shows no support for containers under that version.",
                remedy="Do not switch it over, or your containers may no longer start. It first "
                "needs Linux 4.15 or later, built with CONFIG_CGROUP_BPF.",
            )
        elif present is None:
            remedy = f"Add systemd.unified_cgroup_hierarchy=1 to {place}, and reboot."
            yield Blocker(cause="It does not use cgroup version 2.", remedy=remedy)
        elif lacking := [name for name in _CONTROLLERS if name not in present.split()]:
            words = " ".join(f"cgroup_enable={name}" for name in lacking)
            cause = f"The {' and the '.join(lacking)} cgroup is off."
            yield Blocker(cause=cause, remedy=f"Add {words} to {place}, and reboot.")


def learn(link: SshConnection) -> Facts:
    # Git on Windows may have changed its line ends.
    probe = _PROBE.read_text(encoding="utf-8")
    script = f"set -- {' '.join(device_code.standard_modules())}\n{probe}".encode()
    _, said, complaints = link.run("sh", lambda stdin: stdin.write(script))
    facts = Facts(said)
    if facts.first("user") is None:
        cause = f"The login gives no shell. It says: {last_words(complaints or said) or 'nothing'}"
        raise InputError(cause, "Use an account that may run commands.", link.host)
    return facts
