"""Decides where the text of a failure goes: into the results, or into the run's private log.

Once an engine has been given a user's application, any program may repeat its command line or its
environment, in any encoding. So none of their text is searched for secrets: all of it is private.
"""

import time

from ctbench.agent import failures, paths
from ctbench.agent.commands import Commands
from ctbench.agent.failures import PrivateFailure, StepFailed
from ctbench.agent.lifecycle.archive import RunLog
from ctbench.formats.apps import applications
from ctbench.formats.plan import Plan
from ctbench.formats.results import PRIVATE_FILE, Failure

_HEADING = """PRIVATE: do not share or publish this file.
It holds what your application, the engine and the system said when something failed,
which may include passwords and tokens. No report or export of ctbench reads it.
"""
_LONGEST_ENTRY = 20_000
_LONGEST_LOG = 100_000


class FailureLogs:
    def __init__(self, plan: Plan, log: RunLog, has_secret: bool = False) -> None:
        """A variant that `has_secret` is treated as an application is."""
        self._log, self._has_application = log, has_secret or applications.is_named(plan)
        self._since = time.time()
        self._entries = 0

    def describe(self, error: Exception, step: str) -> Failure:
        """What the records and the console may say. The rest goes into the private log."""
        if not self._has_application and not isinstance(error, PrivateFailure):
            return failures.quote(error)
        failure = failures.describe(error)
        if not isinstance(error, StepFailed):
            import traceback  # Only a failure pays for its memory.

            text = "".join(traceback.format_exception(error))
        elif (text := failures.whole_text(error)) == error.own_words:
            return failure
        self._keep(f"{step}: {failure['kind']}", failures.shortened(text, _LONGEST_ENTRY))
        failure["detail"] += f"; see {PRIVATE_FILE} in the run's folder"
        return failure

    def save_system_logs(self, commands: Commands) -> None:
        """On somebody else's system, only the lines that are from ctbench or about it."""
        journal = ["journalctl", "--boot", "--lines=1000"]
        kernel = commands.run("dmesg", check=False).splitlines()
        if not paths.OWN_SYSTEM.exists():
            journal += ["--unit=ctbench*", f"--since=@{self._since:.6f}"]
            kernel = [line for line in kernel if "ctbench" in line]
        logs = {"journal": commands.run(*journal, check=False), "dmesg": "\n".join(kernel)}
        for name, text in logs.items():
            if self._has_application:
                self._keep(name, text[-_LONGEST_LOG:])
            else:
                self._log.attach(f"{name}.txt", text[-_LONGEST_LOG:])

    def _keep(self, title: str, text: str) -> None:
        heading = "" if self._entries else _HEADING
        self._entries += 1
        self._log.append_private(f"{heading}\n== {title} ==\n{text}\n")
