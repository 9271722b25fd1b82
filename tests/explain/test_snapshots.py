"""Whole outputs, to be read as prose.

To refresh them after a deliberate change, run this and then read the diff:

    REFRESH_SNAPSHOTS=1 pytest tests/explain/test_snapshots.py
"""

import os
import textwrap
from pathlib import Path

import pytest

from tests.referee.recorded import cases_in, each, explain_case
from tests.running import kschedctl

FOLDER = Path(__file__).with_name("snapshots")
WIDTH = 100
FITS = ("-f", "examples/pods/fits.yaml")
DEMO = {
    "triage": ("-A",),
    "one-pod": ("postgres-1", "-n", "data"),
    "missing-claim": ("job/backup", "-n", "data"),
    "preempts": ("deploy/ranker", "-n", "ml"),
    "fits": FITS,
    "two-nodes": (*FITS, "--node", "general-1", "--node", "general-2"),
    "markdown": ("deploy/checkout", "-n", "shop", "-o", "markdown"),
}


def check(name, preface, result):
    assert result.err == ""
    text, file = f"{preface}\n# Exit status {result.status}\n\n{result.out}", FOLDER / f"{name}.txt"
    if os.environ.get("REFRESH_SNAPSHOTS"):
        file.write_text(text, "utf-8")
    assert text == file.read_text("utf-8"), __doc__


@each(cases_in("reports"))
def test_a_reported_problem_reads_as_before(tmp_path, monkeypatch, case):
    monkeypatch.chdir(tmp_path)
    preface = textwrap.indent(textwrap.fill(f"To be made plain: {case['rootCause']}", WIDTH - 2), "# ")
    check(case["name"], preface, explain_case(Path(), case, columns=WIDTH))


@pytest.mark.parametrize("name", DEMO)
def test_the_demo_reads_as_before(in_the_checkout, name):
    arguments = ("explain", "--demo", *DEMO[name])
    check(f"demo-{name}", f"# kschedctl {' '.join(arguments)}", kschedctl(*arguments, columns=WIDTH))


def test_no_snapshot_is_left_over():
    names = [*(case["name"] for case in cases_in("reports")), *(f"demo-{name}" for name in DEMO)]
    assert sorted(file.stem for file in FOLDER.iterdir()) == sorted(names)
