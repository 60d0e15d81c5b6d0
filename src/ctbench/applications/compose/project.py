"""Has Compose itself resolve its files: variables, .env, overrides, extends and profiles."""

import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ctbench.applications.compose import messages
from ctbench.applications.listing import Document
from ctbench.applications.obstacles import Obstacles
from ctbench.formats.apps.applications import plain_name
from ctbench.formats.errors import InputError
from ctbench.hostutil import invoking_user

_USUAL_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
# In the order in which Compose looks for one.
_OVERRIDES = [
    f"{stem}.override.{end}" for stem in ("compose", "docker-compose") for end in ("yml", "yaml")
]
_PROGRAMS = (("docker", "compose"), ("docker-compose",))
_INSTALL = (
    "Install it; no daemon is needed. Its package is docker-compose on Debian 13 and conda-forge, "
    "docker-compose-v2 on Ubuntu, and docker-compose-plugin in Docker's own repository."
)


@cache
def compose_program() -> tuple[str, ...] | None:
    for words in _PROGRAMS:
        if invoking_user.locate(words[0]):
            version = invoking_user.run(*words, "version", "--short")
            if not version.returncode and not version.stdout.startswith("1."):
                return words
    return None


def with_override(files: Sequence[Path]) -> list[Path]:
    """A lone file that Compose would find for itself gets the override that it would find too."""
    first = files[0]
    is_found = [name for name in _USUAL_NAMES if first.with_name(name).is_file()] == [first.name]
    return [*files, *_overrides(first)[:1]] if is_found and len(files) == 1 else list(files)


def _overrides(file: Path) -> list[Path]:
    return [*filter(Path.is_file, map(file.with_name, _OVERRIDES))]


class Project:
    """Exactly these files, each laid over those before it, as with `docker compose -f`."""

    def __init__(self, files: Sequence[Path], skipped: Sequence[str] = ()) -> None:
        for file in files:
            if not file.is_file():
                remedy = "Give its path, from the plan's folder or from here."
                raise InputError("There is no such compose file.", remedy, file)
        self.files, self.file = list(files), files[0]
        self.folder = self.file.absolute().parent.resolve()
        self.obstacles = Obstacles()
        self.also_read: list[Path] = []  # Secrets, configs and seccomp profiles.
        self.notes = [*self._unread_overrides()]
        done = self._config("--format=json")
        unset = messages.unset_variables(done.stderr, self._text, self.folder)
        if done.returncode:
            cause, remedy = messages.refusal(done.stderr)
            raise self.error(cause, "\n".join([*unset, *self.notes, remedy]))
        self.model: Document = _unescaped(json.loads(done.stdout))  # Compose's canonical form.
        self.services: Document = self.model.get("services") or {}
        self.notes += [f"Warning: {said}" for said in unset]
        self.notes += [*messages.other_warnings(done.stderr), *self._unused_profiles()]
        self._skip(skipped)
        if not self.services:
            remedy = "Give it one, skip fewer, or name a profile in COMPOSE_PROFILES."
            raise self.error("There is no service to run.", remedy)

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.file)

    def refuse(self, cause: str, remedy: str) -> None:
        """Reading goes on, so that the other obstacles are found too."""
        self.obstacles.add(self.error(cause, remedy))

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder)

    def variable(self, name: str) -> str | None:
        """From the environment, or else from .env."""
        return self._resolved({name: None}).get(name)

    @cached_property
    def written(self) -> Document:
        """The services as their files have them, with no variable replaced."""
        done = self._config("--format=json", "--no-interpolate", "--no-path-resolution")
        return {} if done.returncode else json.loads(done.stdout).get("services") or {}

    @cached_property
    def env_files(self) -> list[Path]:
        """Those that a service is given. The resolved model no longer names them."""
        named = []
        for name in self.written.keys() & self.services.keys():
            entries = self.written[name].get("env_file") or []
            for entry in [entries] if isinstance(entries, str) else entries:
                named.append(entry if isinstance(entry, str) else entry["path"])
        if any("$" in path for path in named):
            keyed = {f"PATH_{number}": path for number, path in enumerate(named)}
            named = [*filter(None, self._resolved(keyed).values())]
        return sorted({self.folder / path for path in named if (self.folder / path).is_file()})

    def files_read(self) -> list[str]:
        """By their paths from the project's folder."""
        read = [*self._compose_files, self.folder / ".env", *self.env_files, *self.also_read]
        places = (os.path.relpath(file.resolve(), self.folder) for file in read if file.is_file())
        return list(dict.fromkeys(places))

    @cached_property
    def _compose_files(self) -> list[Path]:
        """With those that `extends` and `include` bring in, of which Compose tells nothing."""
        found = [file.resolve() for file in self.files]
        for file in found:
            text = re.sub(r"(^|\s)#.*", "", file.read_text(errors="replace"), flags=re.MULTILINE)
            includes = re.findall(r"^include:.*(?:\n(?:[ -].*)?)*", text, re.MULTILINE)
            extends = re.findall(r"extends:[^/]{0,200}?file:.*", text)
            for name in re.findall(r"[\w./-]+\.ya?ml\b", " ".join([*includes, *extends])):
                other = (file.parent / name).resolve()
                if other.is_file() and other not in found:
                    found.append(other)
        return found

    @property
    def _text(self) -> str:
        return "\n".join(file.read_text(errors="replace") for file in self._compose_files)

    def _config(self, *options: str) -> subprocess.CompletedProcess[str]:
        # Named, or COMPOSE_FILE in .env or in the environment would replace them.
        named = [f"--file={file.absolute().parent.resolve() / file.name}" for file in self.files]
        return self._compose(*named, "config", *options)

    def _resolved(self, environment: Document) -> dict[str, str | None]:
        """What a service with this environment would get."""
        trial = json.dumps({"services": {"trial": {"image": "none", "environment": environment}}})
        done = self._compose("--file=-", "config", "--format=json", stdin=trial)
        if done.returncode:
            raise self.error(*messages.refusal(done.stderr))
        return dict(_unescaped(json.loads(done.stdout))["services"]["trial"]["environment"])

    def _compose(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        if not (program := compose_program()):
            raise InputError("Docker Compose 2 or later is not installed.", _INSTALL)
        # Files that say ${PWD} expect to be started from their own folder.
        place = {"PWD": str(self.folder)}
        return invoking_user.run(
            *program, *arguments, stdin=stdin, cwd=self.folder, environment=place
        )

    def _unread_overrides(self) -> Iterator[str]:
        for override in _overrides(self.file):
            if not any(map(override.samefile, self.files)):
                yield (
                    f"{override.name} is not read, as with `docker compose -f`. "
                    f"To have it read, add: --compose {override}"
                )

    def _unused_profiles(self) -> Iterator[str]:
        active = {name for one in self.services.values() for name in one.get("profiles", ())}
        if "profiles" not in self._text:
            return
        if others := sorted(set(self._config("--profiles").stdout.split()) - active):
            yield f"Left out, unless COMPOSE_PROFILES names them: the profiles {', '.join(others)}."

    def _skip(self, skipped: Sequence[str]) -> None:
        every = list(self.services)
        for wanted in skipped:
            named = [name for name in every if name == wanted]
            named = named or [name for name in every if plain_name(name) == wanted]
            if not named:
                remedy = f"Name one of: {', '.join(every)}."
                self.refuse(f"There is no service {wanted} to skip.", remedy)
            for name in named:
                self.services.pop(name, None)
        for name, keys in list(self.services.items()):
            if 0 in (keys.get("scale"), (keys.get("deploy") or {}).get("replicas")):
                del self.services[name]
        if gone := [name for name in every if name not in self.services]:
            self.notes.append(f"These services are left out: {', '.join(gone)}.")


def _unescaped(value: Any) -> Any:
    """The output is a compose file again, and so has $$ for each $."""
    if isinstance(value, dict):
        return {key: _unescaped(one) for key, one in value.items()}
    if isinstance(value, list):
        return [*map(_unescaped, value)]
    return value.replace("$$", "$") if isinstance(value, str) else value
