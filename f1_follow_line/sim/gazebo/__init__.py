"""Gazebo: its world, the child process that steps it, and the client of that process."""
