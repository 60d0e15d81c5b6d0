"""Apache under ab and MariaDB under sysbench, each loaded from a second container."""

from collections.abc import Iterator
from contextlib import contextmanager

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import peers, tool_exec
from ctbench.agent.services.containers import shared, workload
from ctbench.agent.services.tool_exec import Shell
from ctbench.agent.tool_results import ToolResults
from ctbench.formats.apps.services import Service
from ctbench.formats.plan import Plan
from ctbench.formats.results import Reading
from ctbench.formats.suites import apps
from ctbench.parsers import ab, sysbench
from ctbench.workloads.protocol import DATABASE, NOBODY

_FOLDER = paths.STATE / "served"
_PORTS = {"apache": 18080, "mariadb": 13306}


def measure(bench: Bench) -> Reading:
    plan, found = bench.plan, ToolResults()
    with _serving(bench, "apache") as (address, client, obstacle):
        for clients in plan[apps.CLIENTS]:
            metric = apps.APACHE.at(n=clients)
            command = ["ab", "-q", "-c", str(clients), "-n", str(plan[apps.REQUESTS])]
            command.append(f"http://{address}:{_PORTS['apache']}/index.html")
            allowed = plan[apps.REQUESTS] / apps.REQUESTS_A_SECOND
            printed = found.run(metric.name, client, command, ab.parse, allowed, obstacle=obstacle)
            found.take(metric, printed, ".requests")
    unmet = []
    with _serving(bench, "mariadb") as (address, client, obstacle):
        for rows in plan[apps.ROWS]:
            if error := _transactions(plan, found, client, address, rows, obstacle):
                unmet.append(f"the table of {rows} rows was not dropped: {error}")
    reading = found.reading()
    if unmet:
        reading["unmet"] = unmet
    return reading


def _transactions(
    plan: Plan, found: ToolResults, client: Shell, address: str, rows: int, obstacle: str
) -> str:
    """Returns the error, if it cannot clean up."""
    oltp = ["sysbench", "oltp_read_write", "--db-driver=mysql", f"--mysql-db={DATABASE}"]
    oltp += [f"--mysql-host={address}", f"--mysql-port={_PORTS['mariadb']}", f"--table-size={rows}"]
    failed = obstacle or client.run([*oltp, "prepare"], rows / apps.ROWS_A_SECOND).error
    for threads in plan[apps.THREADS]:
        metric = apps.MARIADB.at(rows=rows, n=threads)
        command = [*oltp, f"--threads={threads}", f"--time={plan[apps.SECONDS]}", "run"]
        printed = found.run(
            metric.name, client, command, sysbench.parse, plan[apps.SECONDS], obstacle=failed
        )
        found.take(metric, printed, ".events")
    return "" if obstacle else client.run([*oltp, "cleanup"]).error


@contextmanager
def _serving(bench: Bench, name: str) -> Iterator[tuple[str, Shell, str]]:
    """The server's address, the client's shell, and the reason if there is no server."""
    peers.empty_folder(_FOLDER).chmod(0o777)
    # Apache will not stay root, and a root without capabilities cannot become anyone else.
    given = Service(name, [], mounts=shared(_FOLDER), user=f"{NOBODY}:{NOBODY}")
    with tool_exec.opened(bench, given, count=2) as (server, client):
        if (absent := server.run(workload("servers", name))).error:
            cause = absent.output.strip() or absent.error
            yield server.address, client, f"{cause}; build with kas/include/apps.yml"
            return
        command = workload("servers", name, server.address, _PORTS[name], _FOLDER)
        if error := server.leave_running(command).error:
            raise StepFailed("command", error)
        if server.listens_on(_PORTS[name]):
            yield server.address, client, ""
        else:
            logs = [file.read_text(errors="replace") for file in _FOLDER.glob("*.log")]
            said = " ".join([bench.engine.log(server.container), *logs])[-300:]
            yield server.address, client, f"{name} did not start: {said}"
    peers.empty_folder(_FOLDER)
