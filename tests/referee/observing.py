"""Reading a decision from the real scheduler's log and the pod's status."""

from tests.referee.control_plane import ControlPlane, Obj, wait_for

NO_FIT = "Unable to schedule pod; no fit; waiting"


def about(log: list[Obj], pod: str, message: str) -> list[Obj]:
    return [r for r in log if r["msg"] == message and r.get("pod", {}).get("name") == pod]


def failure(log: list[Obj], pod: str) -> str | None:
    if any(r["msg"] == "exited" for r in log):
        raise RuntimeError(f"kube-scheduler exited: {log[-2]}")
    found = about(log, pod, NO_FIT)
    found += about(log, pod, "Error scheduling pod; retrying")
    return found[0]["err"] if found else None


def victims(log: list[Obj], cluster: list[Obj], pod: str, node: str) -> list[str]:
    """The pods that the first attempt chose on `node`, once their evictions confirm the choice."""

    def key(meta: Obj) -> str:
        return f"{meta['namespace']}/{meta['name']}"

    attempt = log[: log.index(about(log, pod, NO_FIT)[0])]
    weighed = (r for r in attempt if r["msg"] == "Pod is a potential preemption victim on node")
    chosen = {key(r["pod"]) for r in weighed if r["node"]["name"] == node}
    # A victim that is terminating already may be spared a second eviction.
    leaving = {key(o["metadata"]) for o in cluster if o["kind"] == "Pod" and is_terminating(o)}

    def confirmed() -> bool:
        evicted = {key(r["victim"]) for r in log if r["msg"].startswith("Preemptor Pod preempted")}
        return bool(chosen) and evicted - leaving == chosen - leaving

    wait_for(confirmed, "evictions", 10)
    return sorted(chosen)


def is_terminating(pod: Obj) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def nomination(pod: Obj) -> str | None:
    return pod.get("status", {}).get("nominatedNodeName")


def observe(plane: ControlPlane, case: Obj, log: list[Obj], passed: dict[str, list[str]]) -> Obj:
    pod = case["pod"]
    name = pod["metadata"]["name"]
    if pod["spec"].get("schedulingGates"):
        return {"outcome": "Gated"}

    def totals() -> dict[str, int]:
        return {r["node"]: r["score"] for r in about(log, name, "Calculated node's final score for pod")}

    def placed() -> bool:
        feasible = passed.get(name, [])
        return len(feasible) == 1 or 0 < len(feasible) == len(totals())

    wait_for(lambda: failure(log, name) or placed(), f"decision on {name}", 30)
    feasible = passed.get(name, [])  # not empty either when a score plugin fails
    if placed():
        scores: dict[str, dict[str, int]] = {}
        for r in about(log, name, "Plugin scored node for pod"):
            scores.setdefault(r["node"], {})[r["plugin"]] = r["score"]
        total = totals()
        best = sorted(n for n in total if total[n] == max(total.values())) or feasible
        return {
            "outcome": "Scheduled",
            "feasible": feasible,
            "bestNodes": best,
            "scores": scores,
            "totals": total,
        }

    message = failure(log, name) or ""
    result = {"outcome": "Unschedulable", "feasible": feasible, "message": message}
    status = wait_for(
        lambda: (s := plane.call("GET", plane.url(pod))["status"]).get("conditions") and s, "status"
    )
    # An earlier nomination survives an attempt that does not get as far as looking for victims.
    kept = nomination(pod) and ("preemption: not eligible" in message or message.endswith("not found"))
    if (node := status.get("nominatedNodeName")) and not kept:
        result |= {"outcome": "Preempts", "node": node, "victims": victims(log, case["cluster"], name, node)}
    return result
