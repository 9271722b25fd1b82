import pytest

from tests.dry_runs.building import asker


@pytest.fixture
def ask(tmp_path):
    """`ask(command, cluster, manifests, *flags)`, answered in JSON unless `output` says otherwise."""
    return asker(tmp_path)
