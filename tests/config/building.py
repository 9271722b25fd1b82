"""Short ways to write configs, and to put them to the program."""

import json

from kschedctl.api.versions import REFERENCE, behaviours_of
from kschedctl.config.differences import settings_diff
from kschedctl.config.effective import effective
from kschedctl.config.schema import parse_config
from kschedctl.plugins.registry import Registry
from tests.running import kschedctl

GROUP = "kubescheduler.config.k8s.io"
FIT = "NodeResourcesFit"
BALANCE = "NodeResourcesBalancedAllocation"


def config(version="v1", **fields):
    return {"apiVersion": f"{GROUP}/{version}", "kind": "KubeSchedulerConfiguration", **fields}


def profile(version="v1", args=None, **points):
    """A config with one profile. `args` are by plugin."""
    entries = [{"name": name, "args": given} for name, given in (args or {}).items()]
    return config(version, profiles=[{"plugins": points, "pluginConfig": entries}])


def args(plugin, **given):
    return profile(args={plugin: given})


def on(*names, **weights):
    return {"enabled": [{"name": n} for n in names] + [{"name": n, "weight": w} for n, w in weights.items()]}


def off(*names):
    return {"disabled": [{"name": name} for name in names]}


def extender(**fields):
    return {"urlPrefix": "http://127.0.0.1:1/extender", "filterVerb": "filter", **fields}


def effective_of(document):
    return effective(
        parse_config(json.dumps(document).encode(), "test"), behaviours_of(REFERENCE), "test", Registry()
    )


def differences(a, b):
    """By path, without the name of the default profile."""
    found = settings_diff(effective_of(a), effective_of(b), Registry().plugins)
    return {each.path.removeprefix("profiles[default-scheduler]."): (each.a, each.b) for each in found}


def validate(document, *flags):
    return kschedctl("config", "validate", "-", "-o", "json", *flags, stdin=json.dumps(document))


def view(document, output="json", *flags):
    return kschedctl("config", "view", "-", "-o", output, *flags, stdin=json.dumps(document))


def findings(result, kind):
    return [
        f"{each['field']}: {each['message']}" if each["field"] else each["message"]
        for each in result.json[kind]
    ]
