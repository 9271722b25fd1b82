"""A cluster and its scheduler, assembled once, and the ways to change them in memory."""
