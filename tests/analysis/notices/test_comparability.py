import json

import pytest
from support.commands import compared, ctbench, refusal, saved
from support.synthetic import measurement, value, write_run

from ctbench.formats.records import decode, encode

MEMORY = "idle.memory_corrected"


def boots(root, engine, mib, first=1, settings=(), **header):
    for boot in range(3):
        stated = {"type": "settings", "settings": {"cores": "4"} | dict(settings)}
        found = measurement("idle", 1, {MEMORY: value(mib + boot % 2 / 10, "MiB", "memory")})
        write_run(root, engine, first + boot, [stated, found], **header)
    return root


def ram(mib, **header):
    return {"reality": {"ram_mib": mib}, **header}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (ram(1990), "ram: 990 MiB (3 boots of baseline) against 1990 MiB (3 boots of lxc)"),
        (ram(970), "ram: 990 MiB"),
        (ram(990, settings={"cores": "2"}), "cores: 4 (3 boots of baseline) against 2"),
    ],
)
def test_ram_and_cores_make_runs_unlike(tmp_path, other, words):
    boots(boots(tmp_path, "baseline", 50, **ram(990)), "lxc", 60, **other)
    assert words in refusal("compare", tmp_path)


def test_runs_of_two_versions_of_the_agent_are_unlike(tmp_path):
    boots(boots(tmp_path, "baseline", 50), "lxc", 60)
    path = next((tmp_path / "lxc").iterdir()) / "records.jsonl"
    first, *rest = decode(path.read_bytes())[0]
    path.write_bytes(b"".join(map(encode, [first | {"agent": "9.0"}, *rest])))
    assert "9.0 (1 boot of lxc)" in refusal("compare", tmp_path)


def test_one_boards_memory_may_vary_a_little(tmp_path):
    boots(boots(tmp_path, "baseline", 50, **ram(990)), "lxc", 60, **ram(986))
    assert compared(tmp_path)[0]["lxc", MEMORY]["verdict"] == "worse"


def test_swap_that_came_on_late_in_some_boots_does_not_make_them_unlike(tmp_path):
    boots(boots(tmp_path, "baseline", 50), "lxc", 60, settings={"swap": "none"})
    boots(tmp_path, "lxc", 60, 4, settings={"swap": "on zram, counted as memory in use"})
    assert compared(tmp_path)[0]["lxc", MEMORY]["n"] == 6


def test_a_new_kernel_may_take_some_ram_but_a_release_may_not_change_the_board(tmp_path):
    old = boots(tmp_path / "old", "lxc", 50, **ram(990))
    new = boots(tmp_path / "new", "lxc", 60, **ram(970, identity={"kernel": "next"}))
    assert compared(new, "--against", old)[0]["lxc", MEMORY]["verdict"] == "worse"
    larger = boots(tmp_path / "larger", "lxc", 60, **ram(1990, identity={"kernel": "next"}))
    assert "ram: " in refusal("compare", larger, "--against", old)


def test_an_engines_settings_are_never_averaged(tmp_path):
    boots(tmp_path, "baseline", 50)
    boots(tmp_path, "docker", 60, settings={"storage driver": "overlay2"})
    boots(tmp_path, "docker", 90, 4, settings={"storage driver": "vfs", "added later": "yes"})
    assert "storage driver is overlay2 (3 boots of docker) against" in refusal("compare", tmp_path)
    entries = compared(tmp_path, "--allow-different", "settings")[0]
    assert {engine: round(one["difference"]) for (engine, _), one in entries.items()} == {
        "docker storage driver overlay2": 10,
        "docker storage driver vfs": 40,
    }


@pytest.mark.parametrize("waiver", [["--allow-unlike"], ["--allow-different", "ram"]])
def test_each_configuration_stands_against_its_own_baseline(tmp_path, waiver):
    boots(boots(tmp_path, "baseline", 50, **ram(990)), "lxc", 55, **ram(990))
    boots(boots(tmp_path, "baseline", 90, 4, **ram(1990)), "lxc", 96, 4, **ram(1990))
    boots(tmp_path, "docker", 70, **ram(990))
    entries = compared(tmp_path, *waiver)[0]
    found = {e: (one["baseline"], round(one["difference"])) for (e, _), one in entries.items()}
    assert found == {
        "baseline ram 1990 MiB": ("baseline", 40),
        "docker": ("baseline", 20),
        "lxc ram 990 MiB": ("baseline", 5),
        "lxc ram 1990 MiB": ("baseline ram 1990 MiB", 6),
    }
    assert {one["n"] for one in entries.values()} == {3}
    assert "against baseline ram 1990 MiB" in ctbench("compare", tmp_path, *waiver).stdout


def test_check_and_choose_take_a_second_baseline_for_no_engine(tmp_path):
    runs = boots(boots(tmp_path / "r", "baseline", 50, **ram(990)), "lxc", 55, **ram(990))
    boots(boots(runs, "baseline", 20, 4, **ram(490)), "lxc", 40, 4, **ram(490))
    budget = saved(tmp_path, f'[[limit]]\nmetric = "{MEMORY}"\nmax_overhead = "10 MiB"', "b.toml")
    said = ctbench("choose", runs, "--allow-unlike", "--budget", budget, "--format", "json").stdout
    choice = json.loads(said)
    assert (choice["fit"], list(choice["ruled_out"])) == (["lxc ram 990 MiB"], ["lxc ram 490 MiB"])
    assert not choice["undecided"]


def test_a_name_holds_only_what_tells_its_row_apart(tmp_path):
    boots(boots(tmp_path, "baseline", 50, **ram(990)), "lxc", 55, **ram(990))
    boots(tmp_path, "lxc", 96, 4, **ram(1990, identity={"kernel": "6.12.1 #1 SMP " * 3}))
    engines = {engine for engine, _ in compared(tmp_path, "--allow-unlike")[0]}
    assert engines == {"lxc kernel no. 1", "lxc kernel no. 2"}


def test_a_set_up_or_a_boot_that_died_early_makes_no_row_of_its_own(tmp_path):
    boots(tmp_path, "baseline", 50)
    for first, board, cores in ((2, "a", "4"), (5, "b", "2")):
        identity = {"board": board}
        write_run(tmp_path, "lxc", first + 10, [], role="setup", identity=identity)
        write_run(tmp_path, "lxc", first + 20, [], end=None, identity=identity)
        boots(tmp_path, "lxc", 60, first, {"cores": cores}, identity=identity)
    entries, document = compared(tmp_path, "--allow-unlike")
    assert {engine for engine, _ in entries} == {"lxc board a", "lxc board b"}
    assert any(
        words.startswith("lxc board b: 1 run ended early (0025") for words in document["warnings"]
    )
