from kschedctl.plugin import Args, Plugin, unresolvable


class RegionOnlyArgs(Args, frozen=True):
    region: str = "us-east-1"


class RegionOnly(Plugin):
    """Keeps pods in one region"""

    args_type = RegionOnlyArgs

    def filter(self, state, pod, node):
        if node.labels.get("topology.kubernetes.io/region") != self.args.region:
            return unresolvable(f"node(s) were outside {self.args.region}")
        return None
