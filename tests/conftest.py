"""No test may reach a cluster that it did not start, or depend on the terminal that runs it."""

import gc
import os
import sys
from functools import cache
from importlib.metadata import entry_points

import pytest


@pytest.fixture(scope="session", autouse=True)
def no_default_cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(home / "no-kubeconfig"))
        patch.setenv("HOME", str(home))  # for tests that unset KUBECONFIG
        for name in list(os.environ):
            if name.startswith("KUBERNETES_SERVICE_") or name.lower() in ("http_proxy", "https_proxy"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_runs():
    """Thousands of runs in one process would each search the installed packages, and the collected tests."""
    gc.freeze()
    gc.set_threshold(10_000)
    installed = cache(lambda group, *path: entry_points(group=group))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kschedctl.plugins.loading.entry_points", lambda group: installed(group, *sys.path))
        yield


@pytest.fixture(autouse=True)
def no_terminal(monkeypatch):
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def in_the_checkout(monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)


@pytest.fixture
def few_draws(monkeypatch):
    """For tests that are not about ties. Drawing them is most of the time that a small dry run takes."""
    monkeypatch.setattr("kschedctl.questions.ties._MANY_DRAWS", 2)
