"""When an answer counts as the API server's."""

from msgspec.structs import replace

from kschedctl.workloads.tolerations import without_redundant


def same_spec(ours, theirs):
    """`admit` keeps the redundant tolerations that a RuntimeClass drops, for the sake of their indexes."""
    return ours == theirs or (
        bool(ours.runtime_class_name)
        and replace(ours, tolerations=without_redundant(ours.tolerations)) == theirs
    )
