"""Bad input ends in one InputError that says where and why."""

import json
import random
import shlex
import subprocess
import sys

import pytest
import yaml

from kschedctl.api.quantity import parse_quantity
from kschedctl.api.selectors import parse_selector
from kschedctl.errors import InputError
from kschedctl.sources.adding import add_file
from kschedctl.sources.files import read_demo, read_dumps, read_objects
from kschedctl.sources.inventory import Inventory
from tests.sources.layouts import as_folder

POD = "kind: Pod\nmetadata: {name: web, namespace: shop}\n"
SOUND = '{"kind": "Pod", "metadata": {"name": "web"}}'
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 10}]\n" for i in range(9))
LONG_ALIASES = f"a: &a {'x' * 60_000}\nb: [{'*a,' * 2000}]"
DEEP_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(400))


def in_list(item):
    return f'{{"kind": "List", "items": [{SOUND}, {item}]}}'


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    return str(raised.value)


BAD_FILES = {
    "empty": ("", "input: no nodes or pods in it"),
    "zstd": (b"\x28\xb5\x2f\xfd\0", "input: this is compressed with something other than gzip"),
    "an etcd database": (bytes(16) + b"\xed\xda\x0c\xed", "input: this is an etcd database"),
    "binary": (b"\x7fELF\0\0", "input: not a YAML or JSON text"),
    "Latin-1 in a skipped field": (
        in_list('\n{"note": "Zoë"}').encode("latin-1"),
        "input, line 2: not UTF-8",
    ),
    "half a UTF-16 character": (b"\xff\xfek", "input: not valid UTF-16"),
    "a kubectl table": ("NAME READY\nweb 1/1\n", "input: this is kubectl's output for reading"),
    "kubectl describe": ("Name:   n1\r\nRoles:  <none>\r\n", "input: this is kubectl's output for reading"),
    "a text": ("hello\n", 'input, line 1: expected a Kubernetes object, got "hello'),
    "kubectl apply's report": (POD + "pod/web configured\n", 'input, line 3: "pod/web configured" is not'),
    "cut short": (in_list(SOUND)[:-9], "input: the JSON ends too early"),
    "broken JSON": (f'{SOUND}\n{{"kind"\n"Pod"}}', "input, line 3: not valid JSON"),
    "deep JSON": ("[" * 100_000, "input: the JSON is nested more than 100 levels"),
    "deep YAML": ("a: " + "[" * 200, "input, line 1: nested more than 100 levels"),
    "a tab": ("metadata:\n\tname: web", "input, line 2: indented with a tab"),
    "a template as a value": (
        POD + "spec: {{ .Values.spec }}",
        "input, line 3: this is an unrendered template",
    ),
    "a template at the top": (
        "{{- if .Values.on }}\n" + POD,
        "input, line 1: this is an unrendered template",
    ),
    "a Markdown fence": (f"```yaml\n{POD}```", "input, line 1: this is a Markdown fence"),
    "a no-break space": ("apiVersion:\xa0v1\n" + POD, "input, line 1: this line has a no-break space"),
    "a comment in JSON": (
        '// mine\n{\n"kind": "Pod"}',
        "input, line 1: neither JSON nor YAML has // comments",
    ),
    "a repeated key": (POD + "spec: {}\nspec: {}", 'input, line 4: the key "spec" appears twice'),
    "an alias without anchor": (POD + "spec: *base", "input, line 3: the alias *base has no anchor"),
    "aliases that explode": (ALIASES, "input, line 7: aliases expand to more than"),
    "a long text under many aliases": (LONG_ALIASES, "input, line 2: aliases expand to more than 16 MiB"),
    "aliases within aliases": (DEEP_ALIASES, "input, line 102: nested more than 100 levels"),
    "JSON that is deep but whole": (
        in_list('{"note": "\\\\", "a": "\\"]]", "b":' + "[" * 900 + "]" * 900 + "}"),
        "input: the JSON is nested more than 100 levels",
    ),
    "a repeated key in a List's pod": (
        "kind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a, name: b}}",
        'input, line 3: the key "name" appears twice',
    ),
    "a pod run into a kind that is skipped": (
        POD + "apiVersion: v1\nkind: Secret\nmetadata: {name: a}",
        'input, line 4: the key "kind" appears twice',
    ),
    "a Deployment of the core group": (
        "apiVersion: v1\nkind: Deployment",
        'input, line 1: apiVersion: there is no Deployment in "v1": write "apps/v1"',
    ),
    "a group that is misspelt": (
        "apiVersion: app/v1\nkind: StatefulSet",
        "input, line 1: apiVersion: there is",
    ),
    "another built-in group": (
        "apiVersion: storage.k8s.io/v1\nkind: PersistentVolume",
        "input, line 1: apiV",
    ),
    "a group with Kubernetes' domain": (
        "apiVersion: apps.k8s.io/v1\nkind: Deployment",
        "input, line 1: apiVersion: there is no Deployment",
    ),
    "a workload that is misspelt": (
        "apiVersion: apps/v1\nkind: Deployments",
        'input, line 1: kind: write "Deployments" as "Deployment"',
    ),
    "helm's notes": (POD + "\nNOTES:\nThank you\n", 'input, line 4: "NOTES:" is not part of an object: helm'),
    "a merged scalar": (POD + "<<: 1", "input, line 3: the merge key << needs a map"),
    "no kind": ("metadata: {name: web}", "input, line 1: this is not a Kubernetes object: it has no kind"),
    "a kind in lower case": (POD.lower(), 'input, line 1: kind: write "pod" as "Pod"'),
    "a List in lower case": ('{"apiVersion": "v1", "kind": "list"}', 'input: kind: write "list" as "List"'),
    "a PodList in capitals": ('{"kind": "PODLIST"}', 'input: kind: write "PODLIST" as "PodList"'),
    "items that are no list": ('{"kind": "List", "items": {}}', "input: items: expected a list"),
    "an item that is no object": (in_list("7"), "input: items[1]: expected a Kubernetes object, got 7"),
    "an item without a name": (in_list('{"kind": "Pod"}'), "input: items[1]: a Pod has no metadata.name"),
    "a number as a name": (
        in_list('{"metadata": {"name": 7}}'),
        "input: items[1]: metadata.name: expected a",
    ),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_with_its_problem(read, case):
    content, opening = BAD_FILES[case]
    assert refusal(read, content)[: len(opening)] == opening


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("spec: {priority: high}", "spec.priority: expected a whole number, got a string"),
        ("spec: {priority: 1.5}", "spec.priority: expected a whole number, got a fraction"),
        ("spec: {priority: 3000000000}", "spec.priority: expected a whole number <= 2147483647"),
        ("spec: {containers: {name: a}}", "spec.containers: expected a list, got a map"),
        (
            "spec: {nodeSelector: {gpu: true}}",
            "spec.nodeSelector: gpu: true is not a string: put it in quotes",
        ),
        ("spec: {nodeSelector: [gpu]}", 'spec.nodeSelector: expected a map, got ["gpu"]'),
        ("spec: {nodeSelector: {gpu: [a]}}", 'spec.nodeSelector: gpu: ["a"] is not a string'),
        (
            "spec: {containers: [{}, {resources: {limits: {memory: 1GB}}}]}",
            'spec.containers[1].resources.limits: memory: "1GB" is not a quantity',
        ),
        ("status: {startTime: yesterday}", "status.startTime: invalid RFC3339"),
    ],
)
def test_a_bad_field_is_named_with_its_file_and_object(read, fields, problem):
    assert refusal(read, POD + fields).startswith(f"input, line 1: Pod shop/web: {problem}")


def test_true_is_no_quantity_even_after_1_was_one(read):
    read(POD + "spec: {overhead: {cpu: 1}}")
    assert "is not a quantity" in refusal(read, POD + "spec: {overhead: {cpu: true}}")


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.yaml", "No such file or directory"), ("n" * 300, "File name too long")]
)
def test_a_path_that_cannot_be_read(tmp_path, name, cause):
    assert refusal(read_dumps, [str(tmp_path / name)]) == f"cannot read {tmp_path / name}: {cause}"


def test_an_empty_name_is_not_the_current_folder():
    assert refusal(read_dumps, [""]) == "a file name is empty"


def test_a_closed_standard_input_is_an_empty_one(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert refusal(read_dumps, ["-"]).startswith("standard input: no nodes or pods")


def test_a_folder_without_manifests_points_to_the_recursive_flag(tmp_path):
    assert "-R looks into" in refusal(read_objects, [str(tmp_path)], recursive=False)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def with_a_wrong_value(document, rng):
    holder, key = rng.choice(list(slots(document)))
    holder[key] = rng.choice([None, True, -1, 2**70, 1e300, 0.5, "", "x", [], [None], [[]], {}, {"a": {}}])
    return json.dumps(rng.choice([document, {"kind": "List", "items": [document] * 2}])).encode()


def with_a_wrong_byte(document, rng):
    data = bytearray(rng.choice([json.dumps, yaml.safe_dump])(document).encode())
    start = rng.randrange(len(data))
    data[start : start + rng.choice([0, 1, 20])] = [rng.choice(b"\0\t\n \"'\\{}[]:,&*!|>-?#%\xff")]
    return bytes(data)


@pytest.mark.parametrize("damage", [with_a_wrong_value, with_a_wrong_byte])
def test_random_damage_is_read_or_refused_in_one_line(damage):
    rng, objects, messages = random.Random(1), read_demo().objects, []
    for _ in range(600):
        inventory = Inventory("damaged")
        try:
            add_file(inventory, damage(rng.choice(objects).document(), rng), "input")
        except InputError as error:
            messages.append(str(error))
        assert all(obj.name and obj.document() for obj in inventory.objects)
    assert len(messages) > 100
    assert [message for message in messages if not message.startswith("input") or "\n" in message] == []


@pytest.mark.parametrize(
    ("parse", "refuses_with", "pieces"),
    [
        (
            parse_quantity,
            ValueError,
            ["1", "0", "9" * 70, ".", "e", "E", "-", "+", "Mi", "m", "B", " ", "\u0663"],
        ),
        (
            parse_selector,
            InputError,
            ["a", "b/c", "=", "!", "(", ")", ",", " in ", " notin ", " ", "\n", "\xe9"],
        ),
    ],
)
def test_random_text_is_a_quantity_or_selector_or_is_refused_by_name(parse, refuses_with, pieces):
    rng, read, messages = random.Random(1), 0, []
    for _ in range(2000):
        try:
            value = parse("".join(rng.choices(pieces, k=rng.randint(1, 5))))
        except refuses_with as error:
            messages.append(str(error))
        else:
            read += str(value) != ""
    assert read > 50
    assert all("is not a quantity" in message or "label selector" in message for message in messages)


@pytest.mark.parametrize("form", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Pulled: registry.example/charts/api:1.2.3", "Keep it out with: helm ... | sed"),
        ("Warning: v1 Endpoints is deprecated: use EndpointSlice", "without 2>&1"),
        ("W0504 10:00:00.000000    4711 loader.go:222] Config not found: a: b", "without 2>&1"),
        ("walk.go:75: found symbolic link in path: a resolves to b", "without 2>&1"),
        ("$ kubectl get pods -o yaml", "delete it"),
        ("Error from server (NotFound): the pod is gone", "the command that wrote this failed"),
    ],
)
def test_a_stray_line_is_quoted(read, form, line, advice):
    pod = form({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}})
    message = refusal(read, f"# saved on Monday\n{line}\n{'---' * line.startswith('Pulled')}\n{pod}")
    assert message.startswith(f'input, line 2: "{line}" is not part of an object: ')
    assert advice in message


def test_kubectls_error_below_a_list_is_quoted_too(read):
    message = refusal(read, f"{in_list(SOUND)}\nError from server (Forbidden): nodes is forbidden: no\n")
    assert message.startswith('input, line 2: "Error from server (Forbidden): nodes is forbidden: no" is not')


@pytest.mark.parametrize(
    ("kind", "version", "right"),
    [("Deployment", "extensions/v1beta1", "apps/v1"), ("CronJob", "batch/v1beta1", "batch/v1")],
)
def test_a_version_that_is_gone_will_do_in_a_dump_but_not_in_a_manifest(read, kind, version, right):
    assert len(read(f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: a}}").objects) == 1
    assert refusal(read_objects, ["input"], recursive=False).endswith(f'"{version}": write "{right}"')


@pytest.mark.parametrize(
    ("given", "recursive"), [("a/b", False), ("a/b/kustomization.yaml", False), ("a", True)]
)
def test_a_kustomize_folder_is_to_be_built_first(tmp_path, given, recursive):
    as_folder({"a/b/kustomization.yaml": {"resources": ["pod.yaml"]}, "a/b/pod.yaml": POD.encode()}, tmp_path)
    assert f"`kubectl kustomize {tmp_path}/a/b`" in refusal(
        read_objects, [str(tmp_path / given)], recursive=recursive
    )


def test_a_manifest_that_is_a_link_to_nothing_is_not_passed_over(tmp_path):
    (as_folder({"a.yaml": POD.encode()}, tmp_path) / "b.yaml").symlink_to("gone")
    assert refusal(read_objects, [str(tmp_path)], recursive=False).startswith(
        f"cannot read {tmp_path}/b.yaml"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
@pytest.mark.parametrize(
    "case", ["aliases that explode", "a long text under many aliases", "JSON that is deep but whole"]
)
def test_a_manifest_made_to_exhaust_us_is_refused_within_a_gigabyte(case):
    limited = (
        f"ulimit -v {2**20}; ulimit -t 20; exec {shlex.quote(sys.executable)} -m kschedctl place --demo -f -"
    )
    done = subprocess.run(["sh", "-c", limited], input=BAD_FILES[case][0], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: standard {BAD_FILES[case][1]}")
