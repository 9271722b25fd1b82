"""kube-scheduler's decision, recomputed from data, with the evidence that the real one throws away."""

__version__ = "0.1.0"
