"""A car over ROS topics: the simulator behind `realtime` and `ros`, and what the nodes share."""
