"""Has Compose itself resolve a file: variables, .env, overrides, extends, anchors and profiles."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.applications.compose import messages
from ctbench.applications.listing import Document
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

_USUAL_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_PROGRAMS = (("docker", "compose"), ("docker-compose",))
_INSTALL = (
    "Install it; no daemon is needed. Its package is docker-compose on Debian 13 and conda-forge, "
    "docker-compose-v2 on Ubuntu, and docker-compose-plugin in Docker's own repository."
)


class Project(NamedTuple):
    file: Path
    model: Document  # In Compose's canonical form.
    notes: list[str]

    @property
    def folder(self) -> Path:
        return self.file.absolute().parent

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(cause, remedy, self.file)


def compose_program() -> tuple[str, ...] | None:
    for words in _PROGRAMS:
        if programs.locate(words[0]):
            version = programs.run(*words, "version", "--short")
            if not version.returncode and not version.stdout.startswith("1."):
                return words
    return None


def resolve(file: Path) -> Project:
    if not file.is_file():
        raise InputError(
            "There is no such compose file.",
            "Give its path, from the plan's folder or from here.",
            file,
        )
    if not (compose := compose_program()):
        raise InputError("Docker Compose 2 or later is not installed.", _INSTALL)
    # Only a file that Compose finds for itself gets its compose.override.yaml.
    is_found = [name for name in _USUAL_NAMES if file.with_name(name).is_file()] == [file.name]
    named = () if is_found else ("--file", f"./{file.name}")

    def config(*options: str) -> tuple[str, str]:
        done = programs.run(*compose, *named, "config", *options, cwd=file.absolute().parent)
        if done.returncode:
            raise InputError(*messages.refusal(done.stderr), file)
        return done.stdout, done.stderr

    text, said = config("--format=json")
    model = _unescaped(json.loads(text))
    notes = messages.notes(said)
    active = {
        name for one in model.get("services", {}).values() for name in one.get("profiles", ())
    }
    if others := sorted(set(config("--profiles")[0].split()) - active):
        notes.append(
            f"Left out, unless COMPOSE_PROFILES names them: the profiles {', '.join(others)}."
        )
    if not model.get("services"):
        remedy = "Give it one, or name a profile in COMPOSE_PROFILES."
        raise InputError("There is no service to run.", remedy, file)
    return Project(file, model, notes)


def _unescaped(value: Any) -> Any:
    """The output is a compose file again, and so has $$ for each $."""
    if isinstance(value, dict):
        return {key: _unescaped(one) for key, one in value.items()}
    if isinstance(value, list):
        return [*map(_unescaped, value)]
    return value.replace("$$", "$") if isinstance(value, str) else value
