"""Topics, images and wheels: what the nodes and the ROS simulator share."""
