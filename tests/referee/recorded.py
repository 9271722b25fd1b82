"""The recorded decisions, and how to put one to kschedctl."""

import gzip
import json
from functools import cache
from pathlib import Path

import pytest

from kschedctl.api.decoding import from_document
from kschedctl.api.kinds import find_kind
from tests.running import kschedctl, saved

FOLDER = Path(__file__).with_name("cases")
NAMES = sorted(file.name.removesuffix(".jsonl.gz") for file in FOLDER.glob("*.jsonl.gz"))


@cache
def cases_in(*names):
    files = (gzip.decompress((FOLDER / f"{name}.jsonl.gz").read_bytes()) for name in names)
    return [json.loads(line) for file in files for line in file.splitlines()]


def each(cases):
    return pytest.mark.parametrize("case", list(cases), ids=lambda c: f"{c['kubernetesVersion']}-{c['name']}")


def known_objects(documents):
    return [from_document(kind, o) for o in documents if (kind := find_kind(o["apiVersion"], o["kind"]))]


def explain_case(folder, case, *flags, as_written=False, **options):
    """Asks about the manifest as written, or about the pod as the API server stored it."""
    objects = case["cluster"] if as_written else [*case["cluster"], case["pod"]]
    arguments = ["--snapshot", saved(folder, "cluster.json", objects)]
    arguments += ["--kubernetes-version", case["kubernetesVersion"]]
    if as_written:
        arguments += ["-f", saved(folder, "pod.json", case["manifest"])]
    else:
        arguments += [case["pod"]["metadata"]["name"], "-n", case["pod"]["metadata"]["namespace"]]
    if case.get("config"):
        arguments += ["--config", saved(folder, "config.json", case["config"])]
    return kschedctl("explain", *arguments, *flags, **options)
