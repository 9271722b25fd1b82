"""The live reader against a mock API server."""

import json
import socket
import threading

import pytest

from kschedctl.api.kinds import KINDS
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.storage import StorageClass
from kschedctl.errors import InputError
from kschedctl.sources.connection import Access
from kschedctl.sources.live import MAX_RESTARTS, PAGE_SIZE, read_cluster
from tests.sources.mock_api import serving

TOKEN = "t0ken-of-the-test"
MANY = [f"web-{i}" for i in range(2 * PAGE_SIZE + 1)]


@pytest.fixture
def api():
    with serving() as server:
        yield server


@pytest.fixture
def kubeconfig(tmp_path, api):
    def write(server=api.url, user=None, **fields):
        config = {
            "current-context": "staging",
            "clusters": [{"name": "mock", "cluster": {"server": server}}],
            "users": [{"name": "me", "user": user or {"token": TOKEN}}],
            "contexts": [
                {"name": "staging", "context": {"cluster": "mock", "user": "me", "namespace": "shop"}},
                {"name": "production", "context": {"cluster": "mock", "user": "me"}},
            ],
        }
        (file := tmp_path / "kubeconfig").write_text(json.dumps(config | fields))
        return str(file)

    return write


def read(kubeconfig, events_of=None, all_events=False, **access):
    return read_cluster(Access(kubeconfig, **access), events_of=events_of, all_events=all_events)


def refusal(kubeconfig, **access):
    with pytest.raises(InputError) as raised:
        read(kubeconfig, **access)
    return str(raised.value)


def named(*names):
    return [{"metadata": {"name": name}} for name in names]


def failing(status, message):
    return lambda _: (status, {"kind": "Status", "message": message})


def test_every_kind_is_listed_once_and_only_get_is_sent(api, kubeconfig):
    api.items = {"nodes": named("a"), "pods": named("web"), "storageclasses": named("fast")}
    inventory = read(kubeconfig())

    assert [type(obj) for obj in inventory.objects] == [Node, Pod, StorageClass]
    assert (inventory.description, inventory.server_version) == ("context staging", "v1.34.3")
    assert inventory.listed_kinds == set(KINDS.values())
    assert [request.method for request in api.requests] == ["GET"] * (len(KINDS) + 1)


def test_every_request_bears_the_token_and_the_impersonated_user(api, kubeconfig):
    read(kubeconfig(), impersonate="jo")
    headers = [{key.lower(): value for key, value in request.headers.items()} for request in api.requests]
    assert {(sent["authorization"], sent["impersonate-user"]) for sent in headers} == {
        (f"Bearer {TOKEN}", "jo")
    }


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({}, "/api/v1/namespaces/shop/events"),
        ({"context": "production"}, "/api/v1/namespaces/default/events"),
        ({"events_of": "ml"}, "/api/v1/namespaces/ml/events"),
        ({"events_of": "a/b"}, "/api/v1/namespaces/a%2Fb/events"),
        ({"all_events": True}, "/api/v1/events"),
    ],
)
def test_events_are_read_where_they_are_wanted(api, kubeconfig, options, path):
    read(kubeconfig(), **options)
    assert [request.path for request in api.asked_for("events")] == [path]


def test_a_long_list_is_read_in_pages(api, kubeconfig):
    api.items["pods"] = named(*MANY)
    assert [pod.name for pod in read(kubeconfig()).objects] == MANY
    assert len(api.asked_for("pods")) == 3


def test_an_expired_list_starts_over_without_what_it_had(api, kubeconfig):
    def expire_once(request):
        if "continue" not in request.query:
            return None
        api.items["pods"], api.overrides = named(*MANY[1:]), {}
        return 410, {"message": "too old"}

    api.items["pods"], api.overrides["pods"] = named(*MANY), expire_once
    assert [pod.name for pod in read(kubeconfig()).objects] == MANY[1:]


def test_a_list_that_always_expires_is_given_up(api, kubeconfig):
    api.overrides["pods"] = failing(410, "too old")
    assert refusal(kubeconfig()) == "cannot list all pods: too old"
    assert len(api.asked_for("pods")) == MAX_RESTARTS + 1


def test_a_busy_server_is_asked_again(api, kubeconfig):
    answers = [(429, {"message": "slow down"})]
    api.items["pods"], api.overrides["pods"] = named("web"), lambda _: answers and answers.pop()
    assert [pod.name for pod in read(kubeconfig()).objects] == ["web"]


@pytest.mark.parametrize("status", [403, 404])
def test_a_refused_kind_is_noted_and_the_rest_is_read(api, kubeconfig, status):
    api.items["pods"], api.overrides["storageclasses"] = named("web"), failing(status, "not for you")
    inventory = read(kubeconfig())

    assert inventory.refused_kinds == {StorageClass: "not for you"}
    assert inventory.listed_kinds == set(KINDS.values()) - {StorageClass}
    assert [pod.name for pod in inventory.objects] == ["web"]


@pytest.mark.parametrize("resource", ["pods", "nodes"])
def test_there_is_no_answer_without_all_pods_and_nodes(api, kubeconfig, resource):
    api.overrides[resource] = failing(403, "not for you")
    assert refusal(kubeconfig()) == f"cannot list all {resource}: not for you"


@pytest.mark.parametrize("resource", ["version", "storageclasses"])
def test_rejected_credentials_are_not_taken_for_a_missing_permission(api, kubeconfig, resource):
    api.overrides[resource] = failing(401, "Unauthorized")
    assert (
        refusal(kubeconfig()) == f"{api.url} did not accept the credentials of context staging: log in again"
    )


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, b"<html>Sign in</html>", "{}/version did not answer as a Kubernetes API server"),
        (200, b'{"gitVersion": "\xff"}', "{}/version did not answer as a Kubernetes API server"),
        (502, b"<html>Bad gateway</html>", "HTTP 502 from {}/version"),
        (502, b'{"message": "\xff"}', "HTTP 502 from {}/version"),
    ],
)
def test_another_kind_of_server(api, kubeconfig, status, body, message):
    api.overrides["version"] = lambda _: (status, body)
    assert refusal(kubeconfig()) == message.format(api.url)


def test_a_closed_port(kubeconfig):
    with socket.socket() as held:  # bound, so that nothing else can listen there
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        assert refusal(kubeconfig(url)).startswith(
            f"cannot reach {url} (context staging): Connection refused."
        )


def test_a_silent_server_is_asked_twice_at_most(api, kubeconfig):
    released = threading.Event()
    api.overrides["version"] = lambda _: released.wait() and None
    try:
        assert "timed out" in refusal(kubeconfig(), timeout=0.1)
    finally:
        released.set()
    assert len(api.requests) <= 2


def test_the_kubeconfig_variable_may_name_several_files(kubeconfig, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'gone'}:{kubeconfig()}")
    assert read(None).default_namespace == "shop"


def test_a_missing_kubeconfig(tmp_path):
    assert refusal(str(tmp_path / "gone")).startswith(f"no kubeconfig at {tmp_path / 'gone'}.")


def test_a_misspelt_context(kubeconfig):
    assert refusal(kubeconfig(), context="stagin").endswith('no context "stagin"; did you mean "staging"?')


def test_no_current_context(kubeconfig):
    assert "has no current context: give --context" in refusal(kubeconfig(**{"current-context": ""}))


@pytest.mark.parametrize("text", ["", "[]", "contexts: 7", f"users: [{{token: {TOKEN}"])
def test_a_malformed_kubeconfig_is_named_but_not_quoted(tmp_path, text):
    (file := tmp_path / "kubeconfig").write_text(text)
    message = refusal(str(file))
    assert message.startswith(f"cannot use the kubeconfig {file}: ")
    assert TOKEN not in message


def test_a_login_program_gives_the_token(api, kubeconfig):
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": "fresh"}}
    read(
        kubeconfig(
            user={"exec": {"apiVersion": version, "command": "echo", "args": [json.dumps(credential)]}}
        )
    )
    assert "Bearer fresh" in api.requests[0].headers.values()
