"""Python plugins, written as a user writes them."""

import textwrap

import pytest

from tests.config.building import off, on, profile
from tests.explain.building import mounting, node, pod
from tests.running import kschedctl, saved

NODES = [node("n0"), node("n1", labels={"region": "east"})]
CLUSTER = [*NODES, pod()]


@pytest.fixture
def run(tmp_path):
    def run(body, *arguments, cluster=CLUSTER, plugins=None, base="Plugin"):
        source = (
            f"from kschedctl.plugin import *\nfrom kschedctl.plugin import columns\nclass Mine({base}):\n"
        )
        (tmp_path / "mine.py").write_text(source + textwrap.indent(textwrap.dedent(body), "    "))
        plugins = {"multiPoint": on("Mine"), **(plugins or {})}
        config = saved(tmp_path, "config.json", profile(**plugins))
        arguments = [config if each == "CONFIG" else each for each in arguments or ("explain", "web")]
        flags = [
            "--snapshot",
            saved(tmp_path, "cluster.json", list(cluster)),
            "--plugin",
            tmp_path / "mine.py",
        ]
        return kschedctl(
            *arguments, *flags, *(["--config", config] * (config not in arguments)), "-o", "json"
        )

    return run


EAST_ONLY = """
def filter(self, state, pod, node):
    if node.labels.get("region") != "east":
        return unresolvable("node(s) were not east")
"""


def test_a_filter_shows_in_explain_place_and_diff(run, tmp_path):
    verdicts = {each["name"]: each["filters"]["Mine"]["reasons"] for each in run(EAST_ONLY).pod["nodes"]}
    assert verdicts == {"n0": ["node(s) were not east"], "n1": []}
    assert run(EAST_ONLY, "place", "-f", saved(tmp_path, "p.json", pod("new"))).pod["node"] == "n1"
    busy_east = [*CLUSTER, pod("agent", on="n1", owner="DaemonSet/agent")]
    assert run(EAST_ONLY, "diff", "default", "CONFIG", cluster=busy_east).pod["plugin"] == "Mine"


def test_preemption_sees_a_plugins_state_through_its_hooks(run):
    body = """
    def pre_filter(self, state, pod):
        state["licences"] = sum("licensed" in p.labels for n in self.handle.nodes() for p in n.pods)
    def add_pod(self, state, pod, other, node):
        state["licences"] += "licensed" in other.labels
    def remove_pod(self, state, pod, other, node):
        state["licences"] -= "licensed" in other.labels
    def filter(self, state, pod, node):
        return unschedulable("no licence is free") if state["licences"] else None
    """
    running = [pod("a", on="n1"), pod("b", labels={"licensed": ""}, on="n1"), pod("c", on="n0")]
    decision = run(body, cluster=[*NODES, *running, pod(priority=5)]).pod
    assert (decision["outcome"], decision["node"], decision["victims"]) == ("Preempts", "n1", ["default/b"])


def test_every_extension_point_is_called_in_order(run):
    steps = "pre_filter filter pre_score reserve permit pre_bind bind post_bind"
    body = "".join(f"def {step}(self, *arguments): pass\n" for step in ["pre_enqueue", *steps.split()])
    body += "def score(self, state, pod, node): return 7\n"
    binders = {"bind": off("DefaultBinder")}
    trace = run(body, "explain", "web", "--trace", plugins=binders).pod["trace"]
    points = "PreEnqueue PreFilter Filter PreScore Score Reserve Permit PreBind Bind PostBind"
    assert [step["point"] for step in trace if step["plugin"] == "Mine"] == points.split()


@pytest.mark.parametrize(
    ("body", "outcome", "node_name"),
    [
        ('def pre_enqueue(self, pod): return unresolvable("not yet")', "Gated", None),
        ('def pre_filter(self, state, pod): return {"n1"}', "Scheduled", "n1"),
        (
            'def pre_filter(self, *_): return SKIP\ndef filter(self, *_): return error("no")',
            "Scheduled",
            "n0",
        ),
        (
            'def filter(*_): return unresolvable("no")\ndef post_filter(*_): return Nomination("n1")',
            "Preempts",
            "n1",
        ),
        ('def pre_bind(self, *_): return unschedulable("no")', "Unschedulable", None),
    ],
)
def test_each_answer_has_its_effect(run, body, outcome, node_name):
    decision = run(body).pod
    assert (decision["outcome"], decision["node"]) == (outcome, node_name)


def test_a_queue_sort_orders_place(run, tmp_path):
    manifests = saved(tmp_path, "p.json", [pod("a"), pod("c"), pod("b")])
    sorters = {"queueSort": off("PrioritySort")}
    result = run(
        "def queue_key(self, pod): return (-ord(pod.name),)",
        "place",
        "-f",
        manifests,
        plugins=sorters,
        cluster=NODES,
    )
    assert [each["name"] for each in result.json["pods"]] == ["c", "b", "a"]


def test_a_pod_that_nobody_allows_times_out_and_is_unreserved(run, tmp_path):
    body = """
    def permit(self, state, pod, node): return wait(45) if pod.name == "slow" else None
    def unreserve(self, state, pod, node): self.handle.note(pod, f"released at {self.handle.now:g}s")
    """
    manifests = saved(tmp_path, "p.json", [pod("slow", "4"), pod("quick", "4")])
    document = run(body, "place", "-f", manifests, cluster=NODES[:1]).json
    assert {each["name"]: each["node"] for each in document["pods"]} == {"slow": None, "quick": "n0"}
    alone = run(body, "explain", "slow", cluster=[*NODES, pod("slow")]).pod
    assert alone["message"] == "rejected due to timeout after waiting 45s at plugin Mine"
    assert alone["cause"] == "released at 45s"


def test_the_columnar_form_is_open_to_plugins(run):
    body = """
    def score(self, cycle, nodes):
        return 100 * columns.label_column(cycle.cluster, "region").among(["east"])[nodes]
    """
    assert run(body, base="columns.ScorePlugin").pod["node"] == "n1"


COUNTING = """
class Counted(columns.Measure, frozen=True):
    trait = staticmethod(lambda pod: {trait})
    def weigh(self, value): return int(value)
def score(self, cycle, nodes):
    return cycle.cluster.total(self.Counted(), nodes)
"""


def test_a_measure_sees_what_replicas_share(run):
    cluster = [*CLUSTER, pod("db", "0", {"points": "90"}, on="n1")]
    body = COUNTING.format(trait='pod.labels.get("points", 0)')
    assert run(body, base="columns.ScorePlugin", cluster=cluster).pod["node"] == "n1"


def test_a_measure_that_asks_for_a_pods_document_is_told_that_there_is_none(run):
    result = run(COUNTING.format(trait='"points" in annotations_of(pod)'), base="columns.ScorePlugin")
    assert (result.status, result.out) == (2, "")
    assert "shape, which has no document" in result.err


@pytest.mark.parametrize(("version", "reason"), [("1.29", "not now"), ("1.30", '"absent" not found')])
def test_pre_filters_go_on_after_a_rejection_that_preemption_could_lift_from_1_30(run, version, reason):
    body = 'def pre_filter(self, state, pod): return unschedulable("not now")'
    first = {"preFilter": on("Mine")}
    cluster = [*NODES, pod(volumes=mounting("absent"))]
    result = run(body, "explain", "web", "--kubernetes-version", version, cluster=cluster, plugins=first)
    assert reason in result.pod["message"]


def test_custom_resources_are_read_for_the_plugin_that_asks(run):
    body = """
    kinds = ["example.com/v1/Freeze"]
    def filter(self, state, pod, node):
        if any(each.document()["spec"]["node"] == node.name for each in self.handle.objects("Freeze")):
            return unresolvable("frozen")
    """
    freeze = {
        "apiVersion": "example.com/v1",
        "kind": "Freeze",
        "metadata": {"name": "f"},
        "spec": {"node": "n0"},
    }
    assert run(body, cluster=[*NODES, freeze, pod()]).pod["node"] == "n1"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "def filter(self, *_): return 1 / 0",
            ['"Mine" filter plugin', "ZeroDivisionError", "mine.py, line 4"],
        ),
        ("def filter(self, *_): return False", ['"Mine" filter plugin', "returned False"]),
        ("def score(self, *_): return 101", ['plugin "Mine" returns an invalid score 101']),
        ("def score(self, *_): return 0.5", ['plugin "Mine"', "not a whole number"]),
        ("def reserve(self, *_): raise KeyError('x')", ['Reserve plugin "Mine"', "KeyError"]),
    ],
)
def test_a_plugin_at_fault_is_named(run, body, words):
    decision = run(body).pod
    assert decision["outcome"] == "Unschedulable"
    assert [word for word in words if word not in decision["message"]] == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("def filter(self:", "mine.py: cannot load the plugin: SyntaxError"),
        ("import absent_module", "mine.py, line 4: cannot load the plugin: ModuleNotFoundError"),
        ("def filtre(self): pass", "Mine has no method of any extension point"),
    ],
)
def test_a_plugin_that_does_not_load_is_one_message(run, body, words):
    result = run(body)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_a_config_cannot_make_code_load(tmp_path, monkeypatch):
    (tmp_path / "Mine.py").write_text("raise SystemExit('loaded')")
    monkeypatch.syspath_prepend(tmp_path)
    config = saved(tmp_path, "c.json", profile(filter=on("Mine", str(tmp_path / "Mine.py"), "Mine:Mine")))
    result = kschedctl(
        "explain", "--snapshot", saved(tmp_path, "s.json", [*NODES, pod()]), "--config", config, "-o", "json"
    )
    assert (result.status, result.caveats) == (0, ["unknown-plugin"] * 3)


def test_an_installed_package_brings_its_plugins(tmp_path, monkeypatch):
    (tmp_path / "acme_plugins.py").write_text(
        "from kschedctl.plugin import *\nclass Acme(Plugin):\n  def filter(*_): pass"
    )
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[kschedctl.plugins]\nacme = acme_plugins:Acme\n")
    monkeypatch.syspath_prepend(tmp_path)
    listed = {each["name"]: each for each in kschedctl("plugins", "-o", "json").json["plugins"]}
    assert (listed["Acme"]["origin"], listed["Acme"]["extensionPoints"]) == ("package acme", ["filter"])
    assert (listed["NodeName"]["origin"], listed["Coscheduling"]["origin"]) == (
        "kube-scheduler",
        "scheduler-plugins",
    )
