"""The cluster in memory: indexed in columns, and cheap to change and to change back."""
