"""From a camera's frame to where the line lies on the ground."""
