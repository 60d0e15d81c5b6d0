"""What differs with the system that the agent works on."""

from ctbench.agent import engines
from ctbench.agent.instruments import machine
from ctbench.agent.lifecycle.archive import Archive, RunLog
from ctbench.formats.results import Header


class Site:
    """A system that is there to be measured. `remote/` has the one that somebody owns."""

    def confine(self, engine: engines.Engine) -> None:
        """Keeps it away from what belongs to others."""

    def board(self) -> str:
        return machine.serial_number()

    def begin(self, archive: Archive, header: Header) -> RunLog:
        return archive.begin(header)
