"""CEL as Kubernetes extends it. The recorded cases hold more expressions, with the real verdicts."""

import subprocess
import sys

import pytest

from kschedctl.api import cel
from kschedctl.api.decoding import decode_value, encode_value
from kschedctl.api.devices import Device
from tests.devices.building import ask, gpu, gpu_node, template, trainer
from tests.referee.scenarios.device_objects import ATTRIBUTES, DRIVER, MEMORY, selectors

TRAITS = cel.Traits.of(DRIVER, decode_value(Device, encode_value(gpu(0))))
RESULTS = {
    f'{MEMORY} == quantity("40960Mi")': True,
    f'{MEMORY}.isGreaterThan(quantity("40Gi"))': False,
    f'{MEMORY}.isGreaterThan(quantity("40G"))': True,
    '!quantity("1500m").isInteger() && quantity("1500m").asApproximateFloat() == 1.5': True,
    'isQuantity("1Gi") && !isQuantity("1GB") && isSemver("1.2.3") && !isSemver("1.2")': True,
    f'{ATTRIBUTES}.firmware.isGreaterThan(semver("1.9.0"))': True,
    'semver("1.0.0-rc.9").isLessThan(semver("1.0.0-rc.10"))': True,
    'semver("1.0.0-rc.1").compareTo(semver("1.0.0")) == -1': True,
    'has(device.attributes["other.example"].model)': False,
    '"other.example" in device.attributes && device.attributes["other.example"].model == "x"': False,
    'device.attributes["other.example"].model == "x"': "no such key: model",
    f"{ATTRIBUTES}.model > 1": "no such overload",
    f'{ATTRIBUTES}.firmware.isLessThan(quantity("1"))': "no such overload",
    f"{ATTRIBUTES}.model": "CEL result of type string could not be converted to bool",
}


@pytest.mark.parametrize(("expression", "result"), RESULTS.items())
def test_an_expression_gives_its_result_or_its_error(expression, result):
    assert cel.evaluate(expression, TRAITS) == result


def selecting(folder, expression):
    cluster = [*gpu_node("a"), template(selectors=selectors(expression))]
    return ask(folder, cluster, "explain", "-o", "json", manifest=trainer())


def doubts(result):
    return " ".join(each["message"] for each in result.json["caveats"] if each["code"] == "device-claims")


def test_bad_syntax_is_an_input_error(tmp_path):
    result = selecting(tmp_path, "device.driver ==")
    assert result.status == 2
    assert "is not valid CEL" in result.err


def test_a_function_that_we_lack_gives_a_caveat(tmp_path):
    assert "undeclared reference to 'isURL'" in doubts(selecting(tmp_path, "isURL(device.driver)"))


def test_without_the_extra_the_caveat_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python.cel", None)
    caches = (cel._environment, cel.compiled, cel.evaluate)
    try:
        for each in caches:
            each.cache_clear()
        assert "pip install 'kschedctl[devices]'" in doubts(selecting(tmp_path, "false"))
    finally:
        for each in caches:
            each.cache_clear()


def test_the_evaluator_is_not_loaded_at_start():
    program = "import sys, kschedctl.plugins.dynamic_resources; sys.exit('cel_expr_python' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
