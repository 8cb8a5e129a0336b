"""The `f1` command: a thin shell over the public API."""
