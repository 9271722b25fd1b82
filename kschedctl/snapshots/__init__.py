"""Our own file format for a cluster."""
