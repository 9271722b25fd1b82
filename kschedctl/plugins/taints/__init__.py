"""NodeUnschedulable and TaintToleration, which both meet a cordoned node."""
