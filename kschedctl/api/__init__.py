"""Kubernetes objects as typed, immutable values, and the rules that need no cluster."""
