"""How large an engine lets a container's log become."""

from pathlib import Path

import pytest

from ctbench.agent.instruments import log_files


@pytest.mark.parametrize(
    ("config", "cap_mib"),
    [
        ({"Type": "json-file", "Config": {}}, None),
        ({"Type": "json-file", "Config": {"max-size": "-1", "max-file": "3"}}, None),
        ({"Type": "json-file", "Config": {"max-size": "10m", "max-file": "3"}}, 30),
        ({"Type": "json-file", "Config": {"max-size": "512k"}}, 0.5),
        ({"Type": "local", "Config": None}, 100),
        ({"Type": "local", "Config": {"max-size": "1g"}}, 5120),
        ({"Type": "syslog", "Config": {"tag": "x"}}, 100),
        ({"Type": "k8s-file", "Config": None, "Path": "/ctr.log", "Size": "0B"}, None),
        ({"Type": "k8s-file", "Config": None, "Path": "/ctr.log", "Size": "1.5MB"}, 1.5),
    ],
)
def test_the_cap_follows_the_logging_options(config, cap_mib):
    found = log_files.of_container({"Id": "ab", "HostConfig": {"LogConfig": config}}, Path("/data"))
    assert found == (Path(config.get("Path", "/data/containers/ab")), cap_mib)


def test_a_log_in_the_journal_has_no_files_of_its_own():
    inspected = {"HostConfig": {"LogConfig": {"Type": "journald", "Path": ""}}}
    assert log_files.of_container(inspected, Path("/data")) is None
