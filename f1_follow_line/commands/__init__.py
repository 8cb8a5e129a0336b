"""What each `f1` command does. `cli.py` imports only the one that is run."""
