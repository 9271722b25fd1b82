"""Turns Alibaba's 2023 GPU trace (nodes.csv and pods.csv) into a cluster whose pods are all pending.

python -m tests.diff.trace FOLDER > cluster.json
"""

import csv
import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

GPU = "nvidia.com/gpu"
MODEL = "example.com/gpu-model"
START = datetime(2023, 1, 1, tzinfo=UTC)


def resources(row, gpus):
    return {
        "cpu": f"{row['cpu_milli']}m",
        "memory": f"{row['memory_mib']}Mi",
        **({GPU: str(gpus)} if gpus else {}),
    }


def node(row):
    gpus = int(row["gpu"])
    shape = f"{int(row['cpu_milli']) // 1000}c" + (f"-{gpus}x{row['model']}" if gpus else "")
    labels = {"kubernetes.io/hostname": row["sn"], "node.kubernetes.io/instance-type": shape}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": row["sn"], "labels": labels | ({MODEL: row["model"]} if gpus else {})},
        "status": {"allocatable": resources(row, gpus) | {"pods": "110"}},
    }


def pod(row):
    """A share of a GPU is rounded up to a whole one, which num_gpu already is."""
    sizes = resources(row, int(row["num_gpu"]))
    spec = {
        "containers": [{"name": "main", "image": "task", "resources": {"requests": sizes, "limits": sizes}}]
    }
    if row["gpu_spec"]:
        models = {"key": MODEL, "operator": "In", "values": sorted(set(row["gpu_spec"].split("|")))}
        required = {"nodeSelectorTerms": [{"matchExpressions": [models]}]}
        spec["affinity"] = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    created = START + timedelta(seconds=int(row["creation_time"]))
    metadata = {"name": row["name"], "namespace": "trace", "creationTimestamp": created.isoformat()}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def convert(folder):
    def rows(name):
        return csv.DictReader((Path(folder) / name).read_text().splitlines())

    return [*map(node, rows("nodes.csv")), *map(pod, rows("pods.csv"))]


if __name__ == "__main__":
    json.dump({"apiVersion": "v1", "kind": "List", "items": convert(sys.argv[1])}, sys.stdout)
