"""Gazebo's child process moves to Harmonic's own Python: conda-forge has no build for 3.12."""

import os
import sys

python = os.environ["HARMONIC_PYTHON"]
if sys.executable != python and any("sim.gazebo.server import" in word for word in sys.orig_argv):
    os.execv(python, [python, *sys.orig_argv[1:]])
