"""One row's variant during one boot."""

from ctbench.agent.bench import Bench
from ctbench.agent.engines import Engine
from ctbench.agent.engines.docker import Docker
from ctbench.agent.engines.podman import Podman
from ctbench.agent.failures import StepFailed
from ctbench.agent.variants import moby, podman, proof, stores
from ctbench.agent.variants.system import VariantSystem
from ctbench.formats.variants import Variant, documents


class VariantTrial:
    def __init__(self, variant: Variant, digest: str, engine: Engine) -> None:
        self.variant, self.digest, self._engine = variant, digest, engine
        folder = stores.folder_of(variant.key, digest)
        stores.assign(variant, engine, folder)
        is_moby = isinstance(engine, Docker) and not isinstance(engine, Podman)
        marked = moby.marked(variant, digest) if is_moby else variant
        self.system = VariantSystem(marked, engine, folder)

    def refusal(self) -> StepFailed | None:
        """After the engine has failed to start: what the variant has to do with it."""
        if not self.variant.configures_engine:
            return None
        if isinstance(self._engine, Podman):
            return podman.refusal(self._engine)
        return (
            moby.refusal(self.variant, self._engine) if isinstance(self._engine, Docker) else None
        )

    def prove(self, bench: Bench | None = None) -> dict[str, str]:
        """Raises unless each key holds. With a `bench`, a container may be started to see."""
        variant, engine = self.variant, self._engine
        found = [*proof.of_system(variant, engine)]
        if isinstance(engine, Podman):
            found += podman.prove(variant, engine)
        elif isinstance(engine, Docker):
            found += moby.prove(variant, engine, self.digest)
            found += moby.prove_with_container(variant, engine, bench) if bench else ()
        return {documents.dotted(place): how for place, how in found}
