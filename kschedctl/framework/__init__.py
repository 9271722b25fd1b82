"""The scheduling framework: extension points and the cycle that runs them. It knows no plugin by name."""
