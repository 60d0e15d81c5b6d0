"""Makes one update after another, to find what stays when the replaced release is removed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from ctbench.agent.ageing.by_events import Events
from ctbench.agent.bench import Bench
from ctbench.agent.services.payload import Payload
from ctbench.agent.updates import choice, launch, server
from ctbench.agent.updates.releases import OLD
from ctbench.formats.suites import update


@contextmanager
def updates(bench: Bench) -> Iterator[Events]:
    """Each is started and then taken back, so that every sample sees the same release."""
    plan, engine = bench.plan, bench.engine
    payload = Payload(engine, bench.commands, plan)
    updater = engine.updater(choice.kinds(plan, engine.spec)[0])
    shutil.rmtree(server.WORK, ignore_errors=True)
    release = choice.maker(plan, payload.archive)
    old, new = release(OLD), release(update.changes(plan)[0])

    def make(count: int) -> None:
        for _ in range(count):
            updater.install(new)
            running = launch.placed(bench, new)
            try:
                launch.start(running)
            finally:
                running.stop()
            updater.go_back(old, new)

    payload.disown()  # Should this fail, the next boot sets up anew.
    has_removed_payload = updater.vacate()
    with server.serving(bench.commands):
        updater.publish(old)
        updater.install(old)
        updater.publish(new, old)
        launch.fill_volumes(bench, new)
        yield make
        updater.forget(old)
    shutil.rmtree(server.WORK)
    if has_removed_payload:
        payload.take_in(loads=False)
    payload.commit()
