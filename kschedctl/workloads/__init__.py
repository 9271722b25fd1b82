"""From a manifest to the pod that the scheduler sees."""
