"""The twin: a compiled model of the same car, track and camera."""
