"""The ROS nodes. Each only moves messages in and out of the package's plain functions."""
