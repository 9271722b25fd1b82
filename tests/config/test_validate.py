"""`config validate`: its errors, its warnings and its exit status."""

import pytest

from tests.config.building import FIT, args, config, extender, findings, off, on, profile, validate, view
from tests.config.cases import GPU, INVALID, VALID, named, scoring
from tests.running import kschedctl, saved

NO_TIMEOUT = "--feature-gates=DRASchedulerFilterTimeout=false"
WARNINGS = {
    "NodePorts runs at filter but not at preFilter": profile(preFilter=off("NodePorts")),
    "TaintToleration runs at score but not at preScore": profile(preScore=off("TaintToleration")),
    "without a weight NodeAffinity counts 1, and not its default of 2": profile(
        multiPoint=on("NodeAffinity")
    ),
    "NodeAffinity scores with a weight of 2; set it under score": profile(filter=on(NodeAffinity=9)),
    "NodeName does not score": profile(multiPoint=on(NodeName=9)),
    "a negative weight makes ImageLocality favour": profile(multiPoint=on(ImageLocality=-1)),
    'disables nothing; did you mean "ImageLocality"?': profile(score=off("Imagelocality")),
    "NodeResourcesFit is disabled, so": profile(
        multiPoint=off(FIT), args={FIT: {"ignoredResources": ["a.io/b"]}}
    ),
    "scoringStrategy: NodeResourcesFit is disabled at score": profile(
        score=off(FIT), args={FIT: {"scoringStrategy": {"type": "MostAllocated"}}}
    ),
    'not used; did you mean "NodeResourcesFit"?': args("NodeResourceFit", scoringStrategy={}),
    "NodePorts takes no args": args("NodePorts", ports=[80]),
    'not scored; did you mean "cpu"?': scoring(type="MostAllocated", resources=[{"name": "CPU"}]),
    "replaces this list with example.com/gpu": args(FIT, ignoredResources=["a.io/b"])
    | {"extenders": [extender(managedResources=[GPU])]},
    "it has no verb": config(extenders=[extender(filterVerb="")]),
}
HARMLESS = {
    "a PreFilter that its Filter can do without": profile(preFilter=off("NodeAffinity", "VolumeZone")),
    "a weight left out where the default is 1": profile(score=on("ImageLocality")),
    "a multiPoint entry that score gives a weight": profile(
        multiPoint=on("NodeAffinity"), score=on(NodeAffinity=2)
    ),
    "disabling a plugin that once existed": profile(filter=off("EBSLimits")),
}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_config_has_no_errors(name):
    result = validate(VALID[name])
    assert (result.status, result.json["valid"], result.json["errors"]) == (0, True, [])


@pytest.mark.parametrize("name", INVALID)
def test_one_mistake_gives_one_error_that_names_its_field(name):
    document, field = INVALID[name]
    result = validate(document)
    (error,) = result.json["errors"]
    assert result.status == 1
    assert error["field"].endswith(field)


@pytest.mark.parametrize("words", WARNINGS)
def test_a_config_that_starts_but_misbehaves_gets_a_warning(words):
    result = validate(WARNINGS[words])
    (warning,) = findings(result, "warnings")
    assert result.status == 0
    assert words in warning


@pytest.mark.parametrize("name", HARMLESS)
def test_there_is_no_warning_for(name):
    assert findings(validate(HARMLESS[name]), "warnings") == []


def test_every_fault_is_reported_at_once(tmp_path, monkeypatch):
    document = profile(score=on("ImageLocalty", "TaintToleration"), args={FIT: {"scoringStrategie": {}}})
    saved(tmp_path, "scheduler.json", document | {"paralelism": 8, "percentageOfNodesToScore": 150})
    monkeypatch.chdir(tmp_path)
    assert kschedctl("config", "validate", "scheduler.json") == (
        1,
        """\
kube-scheduler 1.34.3 would refuse scheduler.json: 4 errors and 1 warning

Errors
- paralelism: unknown field; did you mean "parallelism"?
- percentageOfNodesToScore: 150 is not in the range 0 to 100
- profiles[0].pluginConfig[0].args.scoringStrategie: unknown field; did you mean "scoringStrategy"?
- profiles[0].plugins.score.enabled[0]: kube-scheduler has no plugin "ImageLocalty"; did you mean
  "ImageLocality"?

Warnings
- profiles[0].plugins.score.enabled[1].weight: without a weight TaintToleration counts 1, and not
  its default of 3
""",
        "",
    )


def test_other_commands_stop_at_a_fault_and_point_to_validate():
    result = view(config(parallelism=0, podInitialBackoffSeconds=0))
    assert (result.status, result.out) == (2, "")
    assert (
        "standard input: parallelism: must be greater than 0 (1 more: see `kschedctl config validate`)"
        in result.err
    )


def test_only_validate_takes_an_unknown_plugin_for_an_error():
    document = profile(multiPoint=on("Gangs"), queueSort=off("*") | on("Gangs"))
    viewed = view(document)
    assert (validate(document).status, viewed.status) == (1, 0)
    assert (
        'warning: profiles[0].plugins.multiPoint.enabled[0]: kube-scheduler has no plugin "Gangs"'
        in viewed.err
    )


def test_a_version_that_still_has_a_plugin_accepts_it():
    result = validate(profile(filter=on("EBSLimits")), "--kubernetes-version", "1.30")
    assert result.status == 0


@pytest.mark.parametrize("points", [{}, {"multiPoint": off("DynamicResources")}], ids=["enabled", "disabled"])
@pytest.mark.parametrize("timeout", ["10s", "0s"])
def test_a_filter_timeout_needs_its_gate(points, timeout):
    document = profile(args={"DynamicResources": {"filterTimeout": timeout}}, **points)
    assert findings(validate(document, NO_TIMEOUT), "errors") == [
        "profiles[0].pluginConfig[0].args.filterTimeout: "
        "needs the feature gate DRASchedulerFilterTimeout, which is off"
    ]
    assert validate(document).status == validate(document, "--kubernetes-version=1.33").status == 0


def test_without_that_gate_a_null_timeout_and_a_view_are_valid():
    for document in (args("DynamicResources", filterTimeout=None), view(config(), "json", NO_TIMEOUT).json):
        assert validate(document, NO_TIMEOUT).status == 0


def test_a_cluster_shows_which_profile_no_pod_names(tmp_path):
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
        for name, spec in {"web": {}, "job": {"schedulerName": "batch-schedulr"}}.items()
    ]
    document = named("default-scheduler", "batch-scheduler")
    (warning,) = findings(validate(document, "--snapshot", saved(tmp_path, "pods.json", pods)), "warnings")
    assert warning.startswith("profiles[1].schedulerName: no pod in ")
    assert warning.endswith('names "batch-scheduler"; some name "batch-schedulr"')
    assert findings(validate(document), "warnings") == []


def test_a_volume_shape_is_checked_where_its_gate_is_on():
    document = args("VolumeBinding", shape=[{"utilization": 0, "score": 11}])
    assert findings(validate(document, "--feature-gates=StorageCapacityScoring=true"), "errors") == [
        "profiles[0].pluginConfig[0].args.shape[0].score: 11 is not in the range 0 to 10"
    ]
