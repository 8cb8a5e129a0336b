"""What drives: a policy maps observations to actions, and needs only NumPy."""
