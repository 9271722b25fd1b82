"""Finding the config in a file."""

import json

import pytest
import yaml

from kschedctl.config.schema import parse_config
from tests.config.building import config, extender
from tests.running import kschedctl

CONFIG = config(parallelism=3)
DEPLOYMENT = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "scheduler"}}


def config_map(**data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}


WRAPPED = config_map(main=yaml.safe_dump(CONFIG))
FOUND = {
    "a ConfigMap": [WRAPPED],
    "a ConfigMap with other entries": [
        config_map(notes="A KubeSchedulerConfiguration: see: below", run="{", main=json.dumps(CONFIG))
    ],
    "a bundle of manifests": [DEPLOYMENT, config_map(other="a: 1"), WRAPPED],
    "a List": [{"apiVersion": "v1", "kind": "List", "items": [DEPLOYMENT, WRAPPED]}],
}
UNREADABLE = {
    "found no KubeSchedulerConfiguration or Policy in it": "",
    'in it, only "Deployment"': yaml.safe_dump(DEPLOYMENT),
    'in it, only "Policy"': "{apiVersion: kyverno.io/v1, kind: Policy}",
    "found 2 (a in ConfigMap settings; b in ConfigMap settings)": json.dumps(
        config_map(a=json.dumps(CONFIG), b=json.dumps(CONFIG))
    ),
    "main in ConfigMap settings, line 2": json.dumps(
        config_map(main="kind: KubeSchedulerConfiguration\n\ta: 1")
    ),
    "does not fit in 64 bits": json.dumps(config(parallelism=2**70)),
    "nested more than 100 levels deep": json.dumps(CONFIG)[:-1] + ', "a": ' + "[" * 200 + "]" * 200 + "}",
}


@pytest.mark.parametrize("name", FOUND)
def test_the_config_is_found_in(name):
    result = kschedctl("config", "view", "-", "-o", "json", stdin=yaml.safe_dump_all(FOUND[name]))
    assert result.json["parallelism"] == 3


@pytest.mark.parametrize("words", UNREADABLE)
def test_a_file_without_one_config_is_unreadable(words):
    result = kschedctl("config", "validate", "-", stdin=UNREADABLE[words])
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_a_missing_file_is_unreadable(tmp_path):
    assert kschedctl("config", "validate", tmp_path / "absent.yaml").status == 2


def test_a_fault_in_a_config_map_names_the_entry():
    result = kschedctl("config", "view", "-", stdin=json.dumps(config_map(main=json.dumps(config(x=1)))))
    assert result.err == "error: standard input, main in ConfigMap settings: x: unknown field\n"


def test_an_extender_keeps_all_that_a_call_needs():
    written = [extender(httpTimeout="1m0.5s", enableHTTPS=True, tlsConfig={"certData": "YWJj"}), extender()]
    first, second = parse_config(json.dumps(config(extenders=written)).encode(), "test").extenders
    assert (first.timeout_seconds, first.enable_https, first.tls_config.cert_data) == (60.5, True, b"abc")
    assert second.timeout_seconds == 5
