"""What the pages of place, capacity and drain tell a reader."""

import pytest

from tests.dry_runs.building import asker, deployment, nodes, pace, revised, running


@pytest.fixture
def ask(tmp_path):
    return asker(tmp_path)


def test_markdown_keeps_the_remarks_of_a_column_without_a_header(ask):
    web = deployment(cpu="3", strategy=pace(1, 0))
    page = ask("place", [*nodes(1), *running(web, ["n1"])], [revised(web)], output="markdown").out
    assert "| Deployment/web | 0/1 | - | RollingUpdate deadlocks with 1 old pod left |" in page
