"""The answers that a snapshot gives, to be compared with those of its source."""

import gzip

import pytest

from tests.running import kschedctl

FORMS = pytest.mark.parametrize("form", [[], ["--as-list"]], ids=["snapshot", "list"])


def answer(*arguments):
    return kschedctl(*arguments, "-o", "json").json | {"source": None}


def text_of(file):
    data = file.read_bytes()
    return (data if data.startswith(b"{") else gzip.decompress(data)).decode()


def nameless(pods):
    """Nodes are told by their place in the order of names."""

    def one(pod):
        rank = {name: place for place, name in enumerate(sorted(node["name"] for node in pod["nodes"]))}
        verdicts = [
            (rank[node["name"]], node["total"], [each["verdict"] for each in node["filters"].values()])
            for node in pod["nodes"]
        ]
        agrees = pod["selfCheck"] and pod["selfCheck"]["matches"]
        return pod["outcome"], rank.get(pod["node"]), len(pod["victims"]), sorted(verdicts), agrees

    return list(map(one, pods))


def before_and_after(folder, *source, flags=()):
    assert kschedctl("snapshot", folder / "public", "--anonymize", *source).status == 0
    answers = (
        kschedctl("explain", "-A", "-o", "json", *each, *flags)
        for each in (source, ["--snapshot", folder / "public"])
    )
    return [(nameless(answer.json["pods"]), answer.caveats) for answer in answers]
