"""Measurements behind docs/results.md. Run them on an idle machine."""

import os

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["GZ_IP"] = "127.0.0.1"
