import json
import random
import tomllib

import pytest

from ctbench.formats import planning
from ctbench.formats.engines import engine_specs
from ctbench.formats.errors import InputError
from ctbench.formats.variants import Variant, documents, planned
from ctbench.formats.variants.files import configuration_files

LEAN = """[variant.lean]
engine = "docker"
settings = { userland-proxy = false, log-driver = "local" }
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "plan.toml").write_text(f'preset = "smoke"\n{text}', encoding="utf-8")
        return planning.load(str(tmp_path / "plan.toml"))

    return loaded


def names(plan, *engines):
    return [one.row for one in planned.rows(plan, engines)]


def test_each_engine_is_followed_by_its_variants(load):
    plan = load(f'{LEAN}[variant.podman-lean]\nengine = "podman"\nruntime = "crun"')
    assert names(plan, "baseline", "docker", "podman") == [
        *("baseline", "docker", "docker-lean", "podman", "podman-lean")
    ]
    assert names(load(f'only = ["docker-lean"]\n{LEAN}'), "docker", "lxc") == ["docker-lean"]


def test_hardened_is_a_variant_that_the_plans_key_or_a_table_asks_for(load):
    every = names(load(f"hardened = true\n{LEAN}"), "baseline", "docker")
    assert every == ["baseline", "docker-hardened", "docker-lean-hardened"]
    plain, hardened = planned.rows(load('[variant.hardened]\nengine = "lxc"'), ["lxc"])
    assert (plain.hardened, hardened.hardened, hardened.row) == (False, True, "lxc-hardened")


def test_variants_leave_the_plan_comparable_and_stay_out_of_its_record(load):
    plain, varied = load(""), load(f'only = ["docker"]\n{LEAN}')
    assert varied.digest() == plain.digest()
    assert "local" not in json.dumps(varied.public())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[variant.a]", "has no engine"),
        ('[variant.a]\nengine = "dokker"', "one of"),
        ('[variant.a]\nengine = "docker"\nsetings = {a = 1}', "Did you mean settings"),
        ('[variant.a]\nengine = "lxc"\nsettings = {a = 1}', "cannot have settings"),
        ('[variant.a]\nengine = "balena"\ncontainerd = {a = 1}', "It is for docker"),
        ('[variant.a]\nengine = "podman"\nenvironment = {A = "1"}', "no daemon"),
        ('[variant.a]\nengine = "docker"\nenvironment = {GOGC = 50}', "a table such as"),
        ('[variant.a]\nengine = "docker"\nsettings = {a = 2020-01-01}', "a table such as"),
        ('[variant.a]\nengine = "docker"\nsettings.data-root = "/data"', "ctbench chooses where"),
        ('[variant.a]\nengine = "docker"\nsettings.features.typo = true', "does not tell"),
        ('[variant.a]\nengine = "podman"\nsettings.events_logger = "none"', "lacks its table"),
        ('[variant.a]\nengine = "docker"\ncompose = "a.yaml"', "no compose file"),
        ('[variant.unprivileged]\nengine = "lxc"', "another engine"),
        ('[variant.hardened]\nengine = "lxc"\nzram_mib = 8', "built-in variant"),
        ('[variant.a]\nengine = "lxc"\n[variant.lxc-a]\nengine = "lxc"', "Two variants"),
        ('only = ["docker-lean"]', "no row docker-lean"),
    ],
)
def test_a_variant_that_could_not_be_measured_is_refused_with_its_line(load, text, said):
    with pytest.raises(InputError, match=said) as raised:
        load(text)
    assert raised.value.line


def test_keys_are_laid_over_those_that_the_files_have():
    variant = Variant("docker", "a", {"log-opts": {"max-size": "1m"}}, runtime="crun")
    installed = {"/etc/docker/daemon.json": '{"log-opts": {"tag": "x"}, "group": "root"}'}
    ((path, text),) = configuration_files(variant, lambda path: installed.get(path, "")).items()
    assert path in installed
    assert json.loads(text) == {
        "log-opts": {"tag": "x", "max-size": "1m"},
        "group": "root",
        "default-runtime": "crun",
        "runtimes": {"crun": {"path": "crun"}},
    }


def test_a_new_file_has_what_its_program_insists_on_and_an_old_one_keeps_its_own():
    transient = Variant("podman", "a", {"storage": {"transient_store": True}})
    (text,) = configuration_files(transient).values()
    assert tomllib.loads(text)["storage"].keys() >= {"driver", "graphroot", "runroot"}
    variant = Variant("docker", "a", containerd={"oom_score": 1})
    for present, version in (("", 2), ("version = 3", 3)):
        (text,) = configuration_files(variant, lambda _, text=present: text).values()
        assert tomllib.loads(text) == {"version": version, "oom_score": 1}


def test_each_daemon_gets_the_environment_as_it_is_written():
    files = configuration_files(Variant("docker", "a", environment={"A": '50% "x" \\'}))
    assert [path.split("/")[-2] for path in files] == ["docker.service.d", "containerd.service.d"]
    assert {*files.values()} == {'[Service]\nEnvironment="A=50%% \\"x\\" \\\\"\n'}


def test_any_document_is_written_as_toml_that_reads_back():
    rng = random.Random(1)

    def text():
        return "".join(rng.choices('ab.-_ "\\\n\x7fé😀[]=#', k=rng.randrange(4)))

    def value(depth):
        makers = [text, rng.random, lambda: rng.randrange(-9, 9), lambda: rng.random() < 0.5]
        if depth:
            makers += [lambda: table(depth - 1), lambda: [value(depth - 1) for _ in range(2)]]
        return rng.choice(makers)()

    def table(depth):
        return {text(): value(depth) for _ in range(rng.randrange(4))}

    for document in (table(3) for _ in range(300)):
        assert tomllib.loads(documents.toml(document)) == document


def test_a_record_withholds_any_text_that_may_be_a_secret():
    settings = {"log-driver": "splunk", "log-opts": {"splunk-token": "hunter2"}, "debug": True}
    variant = Variant("docker", "a", settings, environment={"GOGC": "50", "PROXY": "u:hunter2@h"})
    keys = planned.record(variant, "")["keys"]
    assert "hunter2" not in json.dumps(keys)
    assert (keys["settings.log-driver"], keys["environment.GOGC"]) == ('"splunk"', '"50"')
    assert planned.may_hold_secret(variant)


def test_only_keys_that_leave_no_trace_share_the_store():
    def is_own(**keys):
        return planned.needs_own_store(Variant("docker", "a", **keys))

    assert not is_own(runtime="crun", settings={"log-opts": {"tag": "a"}}, zram_mib=8)
    assert is_own(settings={"storage-driver": "vfs"})
    assert is_own(settings={"a-key-of-a-later-docker": 1})
    assert is_own(compose="a.yaml")


def test_each_setting_of_a_catalogue_is_a_table_that_a_plan_takes(load):
    for spec in engine_specs().values():
        for option in spec.tuning.catalogue:
            variant = option.variant._replace(name=option.variant.key)
            assert planned.variants(load(planned.table(variant))) == [variant]
            assert variant.engine == spec.name
            assert not variant.compose
            assert not planned.may_hold_secret(variant)
