"""Answers as text: a page of blocks for terminals and Markdown, and a document for JSON and YAML."""
