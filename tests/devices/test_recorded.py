"""Drawn device scenarios against the real scheduler's decisions, also through an anonymized snapshot."""

import gzip

from tests.referee.compare import disagreement
from tests.referee.recorded import cases_in, each
from tests.running import saved
from tests.snapshots.asking import before_and_after

CASES = cases_in("devices")


@each(CASES)
def test_the_pod_gets_the_real_decision(case):
    assert disagreement(case) == {}


@each(CASES[::14])
def test_anonymizing_keeps_the_decision_and_hides_the_devices(tmp_path, case):
    source = saved(tmp_path, "cluster.json", [*case["cluster"], case["pod"]])
    before, after = before_and_after(tmp_path, "--snapshot", source, flags=["--kubernetes-version", "1.36"])
    assert before == after
    text = gzip.decompress((tmp_path / "public").read_bytes()).decode()
    assert [word for word in ("gpu", "a100", "numa", "firmware", "example", "card") if word in text] == []
