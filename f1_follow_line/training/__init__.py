"""The training loop, calibration and sweeps."""
