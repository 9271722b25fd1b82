from kschedctl.plugin import SKIP, Plugin


class SpotBinder(Plugin):
    """Binds the pods that go to spot nodes, and leaves the others to DefaultBinder"""

    def bind(self, state, pod, node):
        if node.labels.get("pool") != "spot":
            return SKIP
        self.handle.note(pod, f"SpotBinder would register the pod for {node.name}'s eviction notices.")
        return None
