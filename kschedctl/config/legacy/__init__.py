"""The forms of config that kube-scheduler no longer reads, converted to v1."""
