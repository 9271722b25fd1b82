"""Text from the cluster stays text: in every format, and in the commands that are printed."""

import json
import os
import re
import subprocess

import pytest
import yaml

from tests.explain.building import event, explain, node, pod, taint, unschedulable

TEXTS = {
    "Rich markup": "[/x][link=y]z[/link]:smile:",
    "terminal escapes": "\x1b]0;title\x07\x1b[2J\x9b31m\u202eabc\rdef",
    "Markdown": "![i](https://example.com/i)|<img>**b**`c`@team\n# h",
    "shell": "it's;$(touch ran)`touch ran`\ntouch ran #\"",
}
FORMS = ("table", "wide", "markdown", "json", "yaml")
RAW_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")


def cluster_with(text):
    """The text is in every name, label, taint and message that a report quotes."""
    pending = pod(f"p{text}".replace("/", ""), nodeSelector={"disk": text}, status=unschedulable(text))
    return [
        node(f"a{text}", labels={"pool": text, "disk": text}, taints=[taint("team", text)]),
        node(f"b{text}", labels={"disk": text}, unschedulable=True),
        node(f"c{text}"),
        pending,
        event(pending, "NotTriggerScaleUp", text, "cluster-autoscaler"),
        pod("batch", "5", owner=f"Job/{text}"),
        pod("replica", "6", owner=f"ReplicaSet/{text}"),
        pod("held", schedulingGates=[{"name": text}]),
        pod("starting", on=f"c{text}", status={"phase": "Pending"}),
        event(pod("starting"), "FailedMount", text),
    ]


def pages(folder, text, form, **options):
    """The triage, and each pod's whole story."""
    objects = cluster_with(text)
    names = [obj["metadata"]["name"] for obj in objects if obj["kind"] == "Pod"]
    results = [explain(folder, objects, *asked, "-o", form, **options) for asked in ((), names)]
    assert [result.status for result in results] == [1, 1]
    return [result.out for result in results]


@pytest.mark.parametrize("form", FORMS)
def test_no_control_character_gets_through(tmp_path, form):
    for out in pages(tmp_path, TEXTS["terminal escapes"], form, FORCE_COLOR="1", TERM="xterm"):
        assert "title" in out
        assert not RAW_CONTROL.search(re.sub(r"\x1b\[(?:[0-2]|(?:[12];)?[39]\d)m", "", out))


@pytest.mark.parametrize("colour", ["", "1"])
def test_rich_markup_is_printed_as_it_is(tmp_path, colour):
    text = TEXTS["Rich markup"]
    for out in pages(tmp_path, text, "table", FORCE_COLOR=colour, TERM="xterm", columns=140):
        assert f"ago: {text}" in out
        assert "\x1b]8" not in out


def test_markdown_has_the_text_only_in_code(tmp_path):
    for out in pages(tmp_path, TEXTS["Markdown"], "markdown"):
        prose = re.sub(r"(?ms)^ *(`{3,})sh\n.*?^ *\1$", "", out)
        prose = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", prose)
        assert "<img>" in out
        assert not re.search(r"<img|!\[|https:|\*\*b|@team|`|^# ", prose, re.MULTILINE)
        for table in re.findall(r"(?m)(?:^\|.*\n)+", out):
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_json_and_yaml_give_the_text_back(tmp_path, text):
    as_json, as_yaml = (explain(tmp_path, cluster_with(text), "-o", form).out for form in ("json", "yaml"))
    assert yaml.safe_load(as_yaml) == json.loads(as_json)
    assert text in [each["observed"]["message"] for each in json.loads(as_json)["pods"]]


def test_a_shell_hands_the_text_to_kubectl_and_runs_none_of_it(tmp_path):
    text = TEXTS["shell"]
    pods = explain(tmp_path, cluster_with(text), "-o", "json").json["pods"]
    commands = [command for each in pods for fix in each["fixes"] for command in fix["commands"]]
    assert any(command.startswith("#") for command in commands)
    # A function stands in for kubectl. Comments are run too, as an interactive zsh runs them.
    script = ['kubectl() { printf "%s\\0" "$@" >&2; }', *(re.sub("^#", ":", line) for line in commands)]
    done = subprocess.run(
        ["sh", "-e", "-c", "\n".join(script)],
        cwd=tmp_path,
        env={"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "ran").exists()
    assert {f"node/b{text}", f"replicaset/{text}"} <= set(done.stderr.split("\0"))
