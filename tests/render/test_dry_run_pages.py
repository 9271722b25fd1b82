"""What the pages of place, capacity and drain tell a reader."""

import json

import pytest

from tests.dry_runs.building import asker, deployment, make, nodes, pace, revised, running
from tests.referee.scenarios.objects import container
from tests.running import kschedctl


@pytest.fixture
def ask(tmp_path):
    return asker(tmp_path)


def test_markdown_keeps_the_remarks_of_a_column_without_a_header(ask):
    web = deployment(cpu="3", strategy=pace(1, 0))
    page = ask("place", [*nodes(1), *running(web, ["n1"])], [revised(web)], output="markdown").out
    assert "| RollingUpdate deadlocks with 1 old pod left<br>the rest wait for " in page


def test_a_daemon_set_that_fails_alike_on_each_node_is_explained_once():
    exporter = container("main") | {"ports": [{"containerPort": 9100, "hostPort": 9100}]}
    manifest = make("DaemonSet", pods={"containers": [exporter], "tolerations": [{"operator": "Exists"}]})
    page = kschedctl("place", "--demo", "-f", "-", stdin=json.dumps(manifest)).prose
    assert page.count("without a node") == 1
    assert "host port 9100/TCP is taken" in page
    assert "pinned" not in page


def test_brief_failures_word_a_fix_as_explain_does_and_say_where_the_commands_are(ask):
    page = ask("place", nodes(1), [deployment(name, "5") for name in "abc"], output="table").prose
    assert page.count('Fix: Lower the CPU request of "main" to 4 (then this pod goes to n1)') == 3
    assert "the commands, see -o wide." in page


def test_pods_that_fit_only_because_they_request_nothing_are_pointed_out(ask):
    manifests = [deployment("sized"), deployment("bare", pods={"containers": [container("main")]})]
    page = ask("place", nodes(1), manifests, output="table").prose
    assert "The pods of Deployment/bare request no CPU or memory" in page
