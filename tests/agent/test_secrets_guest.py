"""Secrets in every place of a compose file, the real agent, and a service that prints them all."""

from support import guest, planted, shell_image
from support.stacks import needs_compose, project

from ctbench.applications import preparation
from ctbench.formats import planning
from ctbench.formats.results import PRIVATE_FILE

pytestmark = [guest.needed, *needs_compose]

PLAN = """preset = "smoke"
compose = "compose.yaml"

[database]
token = "TokenS3cret"

[application.store]
one_shot = true  # So its failure is seen at once.
ready_log = "ReadyS3cret"
load = ["/bin/sh", "-c", "echo LoadS3cret"]
count = "CountS3cret"
"""
COMPOSE = """
services:
  store:
    image: app
    entrypoint: [/bin/sh, /tell, EntrypointS3cret]
    command: [-P, "${PASSWORD}"]
    environment: {URL: "postgres://app:UrlS3cret@db/x", MODE: container, LEVEL: ended}
    env_file: app.env
    secrets: [credentials]
    configs: [settings]
    volumes: [./tell:/tell, ./bound:/bound]
    labels: {key: LabelS3cret}
    healthcheck: {test: [CMD, /bin/sh, -c, ": HealthS3cret"]}
    logging: {driver: journald, options: {tag: LoggingS3cret}}
secrets: {credentials: {file: credentials.json}}
configs: {settings: {content: "ConfigS3cret\\n"}}
"""
FILES = {
    ".env": "PASSWORD=CommandS3cret\n",
    "app.env": "KEY=FileS3cret\n",
    "credentials.json": '{"password": "JsonS3cret"}\n',
    "bound": "BoundS3cret\n",
    "tell": """echo "$@"; export -p
for file in /run/secrets/credentials /settings /bound; do read -r line < $file; echo "$line"; done
echo "Permission denied"; exit 1
""",
}
TOLD = ("Entrypoint", "Command", "Url", "File", "Json", "Config", "Bound", "Image")


def test_a_failed_run_tells_no_secret_but_in_its_private_log(tmp_path):
    image = shell_image.made(Env=["BUILT_IN=ImageS3cret"])
    project(tmp_path / "project", COMPOSE, {"app:latest": image}, **FILES)
    (file := tmp_path / "project/plan.toml").write_text(PLAN)
    said = []
    with (
        preparation.prepared(
            planning.load(str(file)), shell_image.ARCHITECTURE, said.append
        ) as prepared,
        guest.card("baseline", tmp_path, PLAN, applications=prepared) as card,
    ):
        assert card.boot().status == "failed"
        records = card.records()
        status = card.boot_partition.read("ctbench/STATUS.txt").decode()

    (failure,) = (record["failure"] for record in records if "failure" in record)
    assert failure["detail"].startswith("the container app-store did not end well")
    assert PRIVATE_FILE in failure["detail"]
    assert failure["detail"] in status
    (private,) = card.results.rglob(PRIVATE_FILE)
    assert [place for place in TOLD if f"{place}S3cret" not in private.read_text()] == []

    planted.assert_none_in_files(card.results)
    outputs = planted.outputs(card.results, tmp_path / "outputs") | {
        "the console": card.console(),
        "STATUS.txt": status,
        "preparing": "\n".join(said),
    }
    for name, text in outputs.items():
        planted.assert_none_in(text, name)
