"""kube-scheduler's in-tree plugins. Each owns its rule, its evidence and its remedies."""
