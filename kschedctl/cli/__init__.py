"""The command line: flags in, one question, one rendering, an exit status."""
