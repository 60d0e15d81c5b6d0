"""Compose quotes values when it refuses a file or warns of it. ctbench passes none on."""

import pytest
from support import cards, planted
from support.archives import PI_FILES
from support.commands import ctbench, refusal
from support.stacks import needs_compose, project

pytestmark = needs_compose


def added(folder, keys, variables=""):
    file = project(
        folder / "project", f"services: {{a: {{image: app, {keys}}}}}", **{".env": variables}
    )
    return "add", cards.mounted(folder / "card", PI_FILES), "--compose", file


@pytest.mark.parametrize(
    ("keys", "variables", "named"),
    [
        ('environment: {PW: "S3cret${"}', "", "services.a.environment.PW"),
        ("environment: {PW: *S3cret}", "", "Compose refuses it"),
        ('volumes: ["//u:S3cret@nas:/a:/b:c:d"]', "", "docker compose config"),
        ("init: true", 'PW="S3cret', ".env: line "),
        ("init: true", "P!W=S3cret", ".env: line 1"),
    ],
)
def test_a_refusal_names_the_place_and_no_value(keys, variables, named, tmp_path):
    said = refusal(*added(tmp_path, keys, variables))
    assert named in said
    planted.assert_none_in(said, "the refusal")


def test_a_dollar_in_a_password_is_warned_of_without_the_rest_of_it(tmp_path):
    said = ctbench(*added(tmp_path, 'environment: {PW: "ab$S3cret"}')).output
    assert "write $$" in said
    planted.assert_none_in(said, "the warning")
