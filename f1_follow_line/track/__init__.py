"""Tracks: centre lines, the files that hold them, and the worlds built round them."""
