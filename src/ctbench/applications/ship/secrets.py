"""Which of a stack's variables and files stay out of the layer, and are left to its user."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ctbench.applications.compose.build import BuiltStack
from ctbench.applications.compose.mounts import InlineFile, ProjectPath
from ctbench.formats.apps.services import Service

_WORDS = r"pass(word|wd|phrase)|secret|token|api[_-]?key"
_SECRET_NAME = re.compile(
    rf"(?!.*_(file|path|dir)$).*({_WORDS}|credential|(^|_)(pass|pwd|pw|key|psk|salt|auth)($|_))",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(r"|\d{1,3}|true|false|yes|no|on|off|none", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@$]+@")
_SECRET_OPTION = re.compile(rf"(^|\s)--?[\w-]*({_WORDS})[= ]['\"]?[^\s$'\"-]", re.IGNORECASE)
_SECRET_FILE = re.compile(
    r".*\.(key|p12|pfx|jks|env)|\.env(\..*)?|(?!.*\.(py|js|sh|html)$).*(passw(or)?d|pwfile|secret).*",
    re.IGNORECASE,
)
_SETTINGS_FILE = re.compile(r".*\.(cfg|conf|ini|json|properties|toml|ya?ml)", re.IGNORECASE)
_SECRET_SETTING = re.compile(
    rf"^[^#\n]*({_WORDS})['\"]?[ \t]*[:= ][ \t]*['\"]?[^\s'\"$:={{!]", re.IGNORECASE | re.MULTILINE
)
_DEFAULT = re.compile(r"\$\{\w+:?-([^}]*)\}")
_SHORTEST_SECRET = 4  # Any text holds a shorter one by chance.
_ASKED = "--secret names it"


class Secrets:
    """Each method that judges returns why the thing counts as a secret, or ""."""

    def __init__(self, built: BuiltStack, secret: Collection[str], public: Collection[str]) -> None:
        """`secret` and `public` name variables, and paths from the project's folder."""
        self._project, self._secret, self._public = built.project, secret, public
        self.names_met: set[str] = set()
        declared = [one.source for specs in built.mounts.values() for one in specs]
        self._files = {s.path for s in declared if isinstance(s, ProjectPath) and s.is_secret}
        texts = [s.text for s in declared if isinstance(s, InlineFile) and s.is_secret]
        texts += [file.read_text(errors="replace") for file in self._files if file.is_file()]
        texts += self._secret_values()
        self._values = {text.strip() for text in texts if len(text.strip()) >= _SHORTEST_SECRET}

    def of_variable(self, service: Service, name: str, value: str) -> str:
        if name not in self._environment(service):  # It is the image's own.
            return ""
        self.names_met.add(name)
        if name in self._public:
            return ""
        if reason := self._by_name(name, value) or self._in_text(value):
            return reason
        written = self._written_environment(service).get(name) or ""
        is_in_file = _DEFAULT.sub(r"\1", written).replace("$$", "$") == value
        return "" if is_in_file or not value else "its value is not in the compose file"

    def of_file(self, path: Path, content: bytes) -> str:
        """`path` is where the file lies, or would lie, in the project."""
        own = path.relative_to(self._project.folder)
        names = {str(own), *map(str, own.parents[:-1])}
        self.names_met |= names
        if any(map(path.is_relative_to, self._files)):
            return "the compose file names it under secrets"
        if names & {*self._secret}:
            return _ASKED
        if names & {*self._public}:
            return ""
        if _SECRET_FILE.fullmatch(path.name) or path in map(Path.resolve, self._project.env_files):
            return "its name suggests one"
        text = content.decode(errors="replace")
        if _SETTINGS_FILE.fullmatch(path.name) and _SECRET_SETTING.search(text):
            return "it sets a password or a token"
        return self._in_text(text)

    def require_none_in_commands(self, service: Service) -> None:
        """A command cannot be left out, and every process on the device can read it."""
        name = service.names[0]
        self.names_met.add(name)
        keys = self._project.services[name]
        given = (
            keys.get("entrypoint"),
            keys.get("command"),
            keys.get("healthcheck", {}).get("test"),
        )
        text = " ".join(word for words in given for word in words or ())
        if name not in self._public and (self._in_text(text) or _SECRET_OPTION.search(text)):
            raise self._project.error(
                f"The command or the health check of {name} seems to hold a secret, which would be "
                "written into the layer.",
                "Let it read the secret from its environment, as in: sh -c 'app --password "
                f'"$$PASSWORD"\'. If it holds none, add: --public {name}',
            )

    def _by_name(self, name: str, value: str) -> str:
        if name in self._secret:
            return _ASKED
        is_suspect = _SECRET_NAME.match(name) and not _NO_SECRET.fullmatch(value)
        return "its name suggests one" if is_suspect else ""

    def _in_text(self, text: str) -> str:
        if "PRIVATE KEY-----" in text:
            return "it holds a private key"
        if has_login(text):
            return "it holds a URL with a password"
        return "it holds another secret" if any(one in text for one in self._values) else ""

    def _secret_values(self) -> Iterator[str]:
        """Of the services' variables, and of those that Compose puts into the file's text."""
        project = self._project
        given = [
            pair for one in project.services.values() for pair in one.get("environment", {}).items()
        ]
        used = set(re.findall(r"(?<!\$)\$\{?(\w+)", json.dumps(project.written)))
        self.names_met |= used
        suspects = (name for name in sorted(used) if self._by_name(name, "unknown"))
        given += [(name, project.variable(name)) for name in suspects]
        for name, value in given:
            if value and name not in self._public and self._by_name(name, value):
                yield value

    def _environment(self, service: Service) -> dict[str, str | None]:
        return dict(self._project.services[service.names[0]].get("environment") or {})

    def _written_environment(self, service: Service) -> dict[str, str | None]:
        given = self._project.written.get(service.names[0], {}).get("environment") or {}
        if isinstance(given, list):
            return dict(line.partition("=")[::2] for line in given)
        return {
            name: value if value is None or isinstance(value, str) else json.dumps(value)
            for name, value in given.items()
        }


def has_login(text: str) -> bool:
    return bool(_LOGIN_IN_URL.search(text))
