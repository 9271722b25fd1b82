"""`explain` against the decisions of real schedulers."""

from tests.referee.compare import answer, differences, is_about_admission
from tests.referee.recorded import cases_in, each

CASES = cases_in(
    "reports",
    "configs",
    "1.34",
    "drawn",
    "drawn-admission",
    "1.29-1.33",
    "1.35-1.36",
    "dated",
    "shrunk",
    "shrunk-narrowing",
)


@each(case for case in CASES if "pod" in case)
def test_the_stored_pod_gets_the_real_decision(tmp_path, case):
    result = answer(tmp_path, case)
    assert differences(result, case) == {}
    for node in result.pod["nodes"]:
        for verdict in node["filters"].values():
            # Each failure has evidence of ours, and not just upstream's words again.
            if verdict["verdict"] == "fail" and not verdict["reasons"][0].startswith(
                ("persistentvolumeclaim", "PVC")
            ):
                assert verdict["detail"] != ", ".join(verdict["reasons"])


@each(case for case in CASES if is_about_admission(case))
def test_the_manifest_gets_the_real_decision(tmp_path, case):
    assert differences(answer(tmp_path, case, as_written=True), case) == {}
