"""The parts that the documents of all questions share."""

from __future__ import annotations

from kschedctl.api.meta import Document
from kschedctl.autoscalers.records import NewNode, ScaleUp
from kschedctl.questions.decision import Answer, Decision
from kschedctl.questions.obstacles.obstacle import Obstacle
from kschedctl.render.common import header
from kschedctl.simulation.moves import Move


def envelope(kind: str, answer: Answer) -> Document:
    return {
        **header(kind, answer.basis.version, answer.caveats),
        "source": answer.basis.source,
        "config": answer.basis.config,
        "scaleUp": _scale_up(answer.scale_up),
        "whatIf": answer.basis.what_if,
        "displaced": [move_document(each) | {"reason": each.reason} for each in answer.basis.displaced],
    }


def move_document(move: Move) -> Document:
    return {"pod": move.pod, "from": move.source, "node": move.destination, "workload": move.owner}


def decision_document(decision: Decision) -> Document:
    return {
        "namespace": decision.namespace,
        "name": decision.name,
        "outcome": str(decision.outcome),
        "node": decision.node,
        "message": decision.message,
        "victims": list(decision.victims),
        "observed": decision.observed and decision.observed._asdict(),
        "obstacle": obstacle_document(decision.obstacle),
    }


def obstacle_document(obstacle: Obstacle | None) -> Document | None:
    return (
        {"code": str(obstacle.code), "summary": obstacle.summary, "object": obstacle.object}
        if obstacle
        else None
    )


def _scale_up(result: ScaleUp | None) -> Document | None:
    if result is None:
        return None
    return {
        "nodes": list(map(_new_node, result.nodes)),
        "onTheirWay": list(map(_new_node, result.on_their_way)),
        "refused": [
            {"pod": pod, "reasons": [{"pool": each.pool, "summary": each.summary} for each in reasons]}
            for pod, reasons in result.refused
        ],
        "unknown": [{"pod": each.pod, "summary": each.summary} for each in result.unknown],
        "notes": list(result.notes),
    }


def _new_node(node: NewNode) -> Document:
    return {
        "name": node.name,
        "autoscaler": node.pool.autoscaler,
        "pool": node.pool.name,
        "instanceTypes": node.instance_types,
        "zones": node.zones,
        "pods": node.pods,
    }
