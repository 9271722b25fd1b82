"""Loading, and one function for each command. The command line and the library both call these.

A question may leave changes in its loader's simulation.
"""
