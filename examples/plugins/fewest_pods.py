from kschedctl.plugin import Plugin


class FewestPods(Plugin):
    """Favours the nodes that run the fewest pods"""

    def score(self, state, pod, node):
        return len(node.pods)

    def normalize_score(self, state, pod, scores):
        most = max(scores.values()) or 1
        return {name: 100 - 100 * count // most for name, count in scores.items()}
